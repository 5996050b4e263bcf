from urllib.request import urlopen


def test_the_announced_address_opens_compass(served):
    url = served.serve().url
    with urlopen(url) as page:
        assert (page.url, page.headers.get_content_type()) == (f"{url}/compass", "text/html")
