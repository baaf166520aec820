# Written by `readproof serve`, and good for as long as that process lives.
format: 1
name: served
domains:
- {name: one.test, gateway: 'ws://127.0.0.1:35375/aun'}
- {name: two.test, gateway: 'ws://127.0.0.1:37217/aun'}
quiet_ms: 250
version: ['{python}', -I, -S, -c, print('9604024bc439b4d8')]
controls:
  next_order: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', next_order]
  next_seq: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', next_seq]
  purge: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', purge]
  cursors: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', cursors]
  expire_tokens: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', expire_tokens]
  inline_payloads: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', inline_payloads]
  hold_writes: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', hold_writes]
  release_writes: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', release_writes]
  fail_writes: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', fail_writes]
  recover_writes: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', recover_writes]
  fail_events: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', fail_events]
  disable_read_state: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', disable_read_state]
  publish: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', publish]
  logs: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', logs]
  counters: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', counters]
  restart: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', restart]
  cut_link: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', cut_link]
  heal_link: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', heal_link]
  reset: ['{python}', -I, -S, /opt/readproof/profiles/aun/control_hook.py, '37603', reset]
