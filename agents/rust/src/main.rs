//! A whole agent for `readproof vectors` alone. It needs no client, and answers one request at a time.
//! Stdout is for the protocol, so whatever the SDK prints must go to stderr.

mod arkret_functions;
mod rules;

use arkret_functions::{Failure, compute};
use serde_json::{Value, json};

fn answer(request: &Value) -> Result<Value, Failure> {
    if request["op"] != "hello" {
        return compute(request["function"].as_str().unwrap_or_default(), &request["params"]);
    }
    Ok(json!({
        "protocol": 1,
        "sdk": {"name": "readproof-sample-rust", "version": "1"},
        "profiles": ["arkret"],
        "integers": "int64",
        "ordered_events": true,
        "features": ["vectors", "scope_policy"],
    }))
}

fn main() -> std::io::Result<()> {
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let reply = match answer(&request) {
            Ok(result) => json!({"id": request["id"], "result": result}),
            Err(Failure { kind, message }) => {
                json!({"id": request["id"], "error": {"kind": kind, "message": message}})
            }
        };
        println!("{reply}");
    }
    Ok(())
}
