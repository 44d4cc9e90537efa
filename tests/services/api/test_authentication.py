"""Tokens, permissions and CSRF protection, checked on every route and page."""

import re

from fastapi.routing import iter_route_contexts

from tests.support.page_client import SAME_ORIGIN_HEADERS, create_page_client
from wuglab_db import users

PUBLIC_API_PATHS = {"/healthz", "/readyz", "/v1/study.schema.json"}
PUBLIC_PATHS = PUBLIC_API_PATHS | {"/docs", "/openapi.json", "/sign-in", "/static/style.css"}
OWNER_ONLY_ENDPOINTS = {
    *(("POST", f"/v1/studies/1/{action}") for action in ("cancel", "retry", "predictions")),
    *(("DELETE", f"/v1/studies/1{suffix}") for suffix in ("", "/predictions")),
}


def fill_path_parameters(path):
    return re.sub(r"\{\w+\}", "1", path)


def list_api_endpoints(api_fixture):
    paths = api_fixture.http_client.get("/openapi.json").json()["paths"]
    return [(method.upper(), fill_path_parameters(path)) for path in paths for method in paths[path]]


def list_all_endpoints(api_fixture):
    routes = iter_route_contexts(api_fixture.app.routes)
    return [(method, fill_path_parameters(route.path)) for route in routes for method in route.methods]


def test_routes_require_valid_token_and_modification_requires_owner_or_admin(api_fixture):
    api_fixture.submit_study()
    with api_fixture.database.begin_transaction() as tx:
        users.add_user(tx, "revoked")
        api_fixture.tokens["revoked"] = users.issue_token(tx, "revoked")
    assert api_fixture.send_request("GET", "/v1/studies", "revoked").status_code == 200
    api_fixture.run_in_transaction(users.revoke_tokens, "revoked")
    endpoints = list_api_endpoints(api_fixture)
    assert len(endpoints) > 25
    assert set(endpoints) >= OWNER_ONLY_ENDPOINTS
    for method, path in endpoints:
        expected_status = 200 if path in PUBLIC_API_PATHS else 401
        assert api_fixture.http_client.request(method, path).status_code == expected_status, path
        assert api_fixture.send_request(method, path, "revoked").status_code == expected_status, path
        non_owner_status = api_fixture.send_request(method, path, "second").status_code
        if (method, path) in OWNER_ONLY_ENDPOINTS:
            assert non_owner_status == 403, path
        else:
            assert non_owner_status not in (401, 403, 500), path
    assert api_fixture.get_status(1)["state"] == "queued"
    assert api_fixture.send_request("POST", "/v1/studies/1/cancel", "admin").json()["state"] == "cancelled"


def test_tokens_are_stored_hashed_and_removing_user_invalidates_them(api_fixture):
    token_table_text = api_fixture.fetch_value("SELECT string_agg(token::text, ' ') FROM token")
    for user_name in ("first", "second", "admin"):
        assert api_fixture.tokens[user_name].removeprefix("wug_") not in token_table_text
    study_id = api_fixture.submit_study()
    api_fixture.run_in_transaction(users.remove_user, "first")
    assert api_fixture.send_request("GET", "/v1/studies").status_code == 401
    assert api_fixture.send_request("GET", f"/v1/studies/{study_id}", "second").json()["owner"] == "first"


def test_pages_require_valid_token(api_fixture):
    api_fixture.submit_study()
    revoked_client = create_page_client(api_fixture, "second")
    api_fixture.run_in_transaction(users.revoke_tokens, "second")
    endpoints = list_all_endpoints(api_fixture)
    assert ("GET", "/studies/1/predictions") in endpoints
    for client in (create_page_client(api_fixture, None), revoked_client):
        for method, path in endpoints:
            response = client.request(method, path, headers=SAME_ORIGIN_HEADERS)
            if path in PUBLIC_PATHS and method != "POST":
                assert response.status_code == 200, path
            else:
                assert response.status_code == 401, path
                assert 'name="token"' in response.text, path
            assert response.headers["content-security-policy"].startswith("default-src 'none'"), path


def test_cookie_authenticates_writes_only_from_same_origin(api_fixture):
    api_fixture.submit_study()
    client = create_page_client(api_fixture)
    write_endpoints = [
        (method, path) for method, path in list_all_endpoints(api_fixture) if method not in ("GET", "HEAD")
    ]
    assert len(write_endpoints) > 10
    for headers in (
        {},
        {"Sec-Fetch-Site": "same-site", "Origin": "http://testserver"},
        {"Origin": "http://testserver:81"},
        {"Origin": "null"},
    ):
        for method, path in write_endpoints:
            assert client.request(method, path, headers=headers).status_code == 403, (path, headers)
    assert api_fixture.get_status(1)["state"] == "queued"
    client.post("/studies/1/cancel", headers={"Origin": "http://testserver"})
    assert api_fixture.get_status(1)["state"] == "cancelled"
