/* What a browser without a session gets in place of any page. It shows nothing that a user wrote. */
#ifndef SLEET_API_LOGIN_PAGE_H
#define SLEET_API_LOGIN_PAGE_H

#define LOGIN_POLICY                                                                                         \
    "default-src 'none'; connect-src 'self'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "        \
    "img-src data:"

// clang-format off
static const char login_page[] =
    "<!doctype html><html lang=en><meta charset=utf-8><title>Log in to Sleet</title>\n"
    "<meta name=viewport content='width=device-width, initial-scale=1'><link rel=icon href=data:,>\n"
    "<style>:root { color-scheme: light dark; font: 1.1rem system-ui, sans-serif }\n"
    "form { display: grid; gap: .7rem; max-width: 22rem; margin: 15vh auto; padding: 1rem }\n"
    "input, button { font: inherit; padding: .6rem }</style>\n"
    "<main><form method=post><h1>Sleet</h1><label for=token>Token</label>\n"
    "<input id=token type=password autocomplete=current-password required autofocus>\n"
    "<button>Log in</button><p id=problem role=alert></form></main>\n"
    "<script>document.forms[0].onsubmit = (event) => {\n"
    "  event.preventDefault();\n"
    "  const body = JSON.stringify({token: document.getElementById('token').value.trim()});\n"
    "  fetch('/api/session', {method: 'POST', headers: {'Content-Type': 'application/json'}, body})\n"
    "    .then(async (answer) => { if (!answer.ok) throw Error((await answer.json()).error); location.reload(); })\n"
    "    .catch((error) => { document.getElementById('problem').textContent = error.message; });\n"
    "};</script>\n";
// clang-format on

#endif
