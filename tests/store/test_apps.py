"""Applications on Postgres."""

from tests.app.programs import Folder, bearer
from tests.services import postgres, sql

APP = """
class Greeter(Agent):
    config = [StringParam(key="word", label="Word", default="hello")]
    triggers = [WebhookTrigger("/hook", secret_env="HOOK_SECRET")]

    async def run(self, context):
        await context.insert_message(context.get_config()["word"])

class Anyone(BaseAuth):
    def authenticate(self, request):
        return AuthResult(authenticated=True, identity={"owner": "ann"})

store = PostgresDataStore(pool_size=2)
app = LLAMPHouse([Greeter(id="greeter")], data_store=store, authenticator=Anyone())
"""


def test_every_owner_gets_the_stored_config_and_a_webhook_starts_a_run(tmp_path, model):
    folder, url = Folder(tmp_path, model), postgres().database()
    folder.env |= {"DATABASE_URL": url, "HOOK_SECRET": "sesame"}
    try:
        server = folder.serve(APP)
        config = "'local', 'agent_config', 'greeter', 1, NULL, %s"
        sql(url, f"INSERT INTO records VALUES ({config})", ('{"word": "hola"}',))
        assert folder.client(server).ask("hi")["text"] == "hola"
        assert server.root.post("/hook", {}, headers=bearer("sesame")).status == 202
    finally:
        folder.close()
    assert len(sql(url, "SELECT DISTINCT owner FROM runs")) == 2
