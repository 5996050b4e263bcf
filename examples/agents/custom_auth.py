"""Your own sign-in. Each user has threads that no other can see.

Start it with NOTES_TOKENS=ada:TOKEN,bob:TOKEN in the environment.
"""

import hmac
import os

from llamphouse import Agent, AuthResult, BaseAuth, Context, LLAMPHouse

TOKENS = dict(entry.split(":", 1) for entry in os.environ["NOTES_TOKENS"].split(","))


class TeamAuth(BaseAuth):
    def authenticate(self, request) -> AuthResult:
        shown = request.headers.get("Authorization", "").removeprefix("Bearer ")
        for user, token in TOKENS.items():
            if token and hmac.compare_digest(shown.encode(), token.encode()):
                return AuthResult(authenticated=True, identity={"user_id": user})
        return AuthResult(message="Send your team token as a Bearer token.")


class Notebook(Agent):
    async def run(self, context: Context) -> None:
        notes = [message.text for message in context.messages if message.role == "user"]
        await context.insert_message(f"Your notes: {', '.join(notes)}")


app = LLAMPHouse(agents=[Notebook(id="notebook")], authenticator=TeamAuth())

if __name__ == "__main__":
    app.ignite()
