"""The demo's stories, and the pages that show them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import jinja2
from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse

HOST = "127.0.0.1"
FRONT_PAGE = "/news/"


@dataclass(frozen=True)
class Story:
    slug: str
    title: str
    section: str
    author: str
    text: str
    popularity: float
    grip: float
    paywalled: bool = False

    @property
    def path(self) -> str:
        return FRONT_PAGE + self.slug

    @property
    def paragraphs(self) -> list[str]:
        return self.text.strip().split("\n\n")


def stories() -> list[Story]:
    return [Story(**entry) for entry in tomllib.loads(_resource("articles.toml"))["articles"]]


def router() -> APIRouter:
    routes = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)
    page = jinja2.Template(_resource("page.html"), autoescape=True)
    by_slug = {story.slug: story for story in stories()}

    @routes.get(FRONT_PAGE)
    def front_page() -> str:
        return page.render(others=by_slug.values())

    @routes.get(FRONT_PAGE + "{slug}")
    def story_page(slug: str) -> str:
        if slug not in by_slug:
            raise HTTPException(404, f"There is no such story. See {FRONT_PAGE}")
        others = [story for story in by_slug.values() if story.slug != slug]
        return page.render(story=by_slug[slug], others=others[:3])

    return routes


def _resource(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
