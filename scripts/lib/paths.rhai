//! Module: makes keys of URLs' parts, for http.

// `/orders/42;jsessionid=x?all` is `/orders/{id}`.
fn fold(target) {
    if target == () { return "(unknown)"; }
    let parts = target.split("?", 2)[0].split("/");
    // A proxy is sent the whole URL.
    if parts[0].ends_with(":") { parts = [""] + parts.extract(3); }
    let route = "";
    for (part, at) in parts {
        let name = part.split(";", 2)[0];
        if at > 0 { route += "/"; }
        route += if is_id(name) { "{id}" } else { name };
    }
    if route == "" { "/" } else { route }
}

// `42`, `user-7`, `ORD1234`, a UUID, a token or an e-mail address, but not `v2` or `oauth2`.
fn is_id(name) {
    if name.contains("@") || name.contains("%40") { return true; }
    let digits = 0;
    let last = '-';
    // Whether it ends in a number that stands alone.
    let is_numbered = false;
    // The digits of an escape are no id's.
    let escaped = 0;
    for letter in name {
        escaped = if letter == '%' { 3 } else { escaped - 1 };
        if escaped <= 0 && letter >= '0' && letter <= '9' {
            digits += 1;
            is_numbered = is_numbered || last == '-' || last == '_';
        } else {
            is_numbered = false;
        }
        last = letter;
    }
    is_numbered || digits >= 3 || digits > 0 && name.len() >= 20
}

// `["/api/", "users", (), "/{name}"]` is `/api/users/{name}`.
fn join(parts) {
    let route = "";
    for part in parts {
        for name in (part ?? "").split("/") {
            if name != "" { route += `/${name}`; }
        }
    }
    if route == "" { "/" } else { route }
}

fn address(host, port) {
    if port == () || port in [-1, 80, 443] { host } else { `${host}:${port}` }
}
