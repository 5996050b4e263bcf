from tests.api.native.conftest import either, obedient_model

__all__ = ["either", "obedient_model"]
