"""Where the client looks when it is not told."""

from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MOORAGE_", env_ignore_empty=True)

    log: str | None = None
    cluster: str = "moorage"
