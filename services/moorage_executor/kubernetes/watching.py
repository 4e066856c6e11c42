"""A copy of all objects of one kind that follows the API server."""

import asyncio
from collections.abc import Callable
from typing import NoReturn

import structlog

from moorage_executor.kubernetes.api import Api, Json, Refused

PAGE = 500
_WATCH_SECONDS = 60
_PAUSE_SECONDS = 0.2
_DENIED_PAUSE_SECONDS = 2
_EXPIRED = 410

logger = structlog.get_logger("moorage.executor")

Changed = Callable[[Json | None, Json | None], None]  # from what, to what


class Watch:
    def __init__(self, api: Api, path: str, changed: Changed) -> None:
        self.objects: dict[str, Json] = {}  # by uid
        self.changed = changed
        self._api, self._path = api, path
        self._version: str | None = None

    async def list(self) -> None:
        listed: dict[str, Json] = {}
        token = ""
        while True:
            try:
                page = await self._api.call("GET", self._path, None, limit=PAGE, **{"continue": token})
            except Refused as error:
                if error.status != _EXPIRED:
                    raise
                listed, token = {}, ""
                continue
            listed |= {item["metadata"]["uid"]: _slim(item) for item in page["items"] or ()}
            if not (token := page["metadata"].get("continue")):
                break
        for uid in self.objects.keys() - listed.keys():
            self.changed(self.objects.pop(uid), None)
        for item in listed.values():
            self._put(item)
        self._version = page["metadata"]["resourceVersion"]

    async def follow(self) -> NoReturn:
        while True:
            try:
                await (self._watch() if self._version else self.list())
            except Refused as error:
                self._version = None
                if error.status != _EXPIRED:
                    logger.warning("cannot watch", path=self._path, cause=str(error))
                    await asyncio.sleep(_DENIED_PAUSE_SECONDS)
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _watch(self) -> None:
        options = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": _WATCH_SECONDS}
        async for event in self._api.lines(self._path, resourceVersion=self._version, **options):
            item = event["object"]
            if event["type"] == "ERROR":
                raise Refused(item.get("code", 0), item.get("message", ""))
            self._version = item["metadata"]["resourceVersion"]
            if event["type"] == "DELETED":
                if self.objects.pop(item["metadata"]["uid"], None):
                    self.changed(_slim(item), None)
            elif event["type"] != "BOOKMARK":
                self._put(_slim(item))

    def _put(self, item: Json) -> None:
        uid = item["metadata"]["uid"]
        old, self.objects[uid] = self.objects.get(uid), item
        if old is None or old["metadata"]["resourceVersion"] != item["metadata"]["resourceVersion"]:
            self.changed(old, item)


def _slim(item: Json) -> Json:
    item["metadata"].pop("managedFields", None)
    item.setdefault("status", {}).pop("images", None)
    return item
