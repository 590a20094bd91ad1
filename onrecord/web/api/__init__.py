"""The REST API. Each module is one topic; add a new one to `routers`, and it is served at /v1."""

from fastapi import APIRouter

routers: list[APIRouter] = []
