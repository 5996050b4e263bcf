"""A person's chats, as Compass keeps and shows them."""
