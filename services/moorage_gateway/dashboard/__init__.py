"""The dashboard: its files, and the reads that only it uses. Those change with it, so the OpenAPI leaves them out."""

from fastapi import APIRouter

from moorage_gateway.dashboard import files, reads

router = APIRouter(include_in_schema=False)
router.include_router(files.router)
router.include_router(reads.router)
