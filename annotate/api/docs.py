"""The OpenAPI document as a plain page. Swagger UI needs inline styles, which the CSP forbids."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

Json = dict[str, Any]


class PlainDocs(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        document = api.get_openapi_schema()
        operations = [
            _operation(method, path, operation)
            for path, methods in document["paths"].items()
            for method, operation in methods.items()
        ]
        schemas = document["components"]["schemas"]
        shapes = {name: list(_fields(schema)) for name, schema in sorted(schemas.items())}
        context = {"info": document["info"], "operations": operations, "shapes": shapes}
        return render(request, "api/docs.html", context)


def _operation(method: str, path: str, operation: Json) -> Json:
    query = [_field(p["name"], p["schema"], p["required"]) for p in operation["parameters"]]
    [(status, response)] = operation["responses"].items()
    return operation | {
        "request": f"{method.upper()} {path}",
        "query": [field for field in query if f"{{{field['name']}}}" not in path],
        "bodies": _contents(operation.get("requestBody", {})),
        "status": status,
        "replies": _contents(response),
    }


def _contents(part: Json) -> list[Json]:
    return [
        {"media": media, "shape": _shape(content["schema"]), "fields": _fields(content["schema"])}
        for media, content in part.get("content", {}).items()
    ]


def _fields(schema: Json) -> list[Json]:
    required, properties = schema.get("required", ()), schema.get("properties", {})
    return [_field(name, field, name in required) for name, field in properties.items()]


def _field(name: str, schema: Json, required: bool) -> Json:
    about = schema.get("description", "")
    return {"name": name, "type": _type(schema), "required": required, "about": about}


def _shape(schema: Json) -> str:
    return str(schema.get("$ref", "")).rpartition("/")[2]


def _type(schema: Json) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    return _shape(schema) or str(schema.get("format") or schema["type"])
