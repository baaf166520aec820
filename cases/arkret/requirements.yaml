# Testable requirements of Arkret "Read Receipts & Markers".
# `source` is the section number, or names another file of the specification.
# The source `readproof` marks our own advice, where the specification is silent.
# Plain statements of behaviour without a keyword count as `must`;
# recommended defaults count as `should`; MAY clauses are left out.
- id: AK-RECEIPT-01
  binds: both
  level: must
  text: A read receipt travels only as the encrypted plaintext of a SignalEnvelope. It is never written
    to durable Event history.
  source: '2.1'
- id: AK-RECEIPT-02
  binds: sdk
  level: must
  text: The envelope that carries a receipt has signal_class set to session.
  source: '2.1'
- id: AK-RECEIPT-03
  binds: both
  level: must
  text: The receipt's kind, read target, event id, HLC and actor_id sit inside encrypted_payload. No outer
    field exposes the kind or target, not even to support private visibility, and the Station does not
    route on them.
  source: '2.1'
- id: AK-RECEIPT-04
  binds: sdk
  level: must
  text: Receipt plaintext is a closed object that requires kind (ak.receipt.read), payload_sequence, actor_id,
    read_scope and event_id, with hlc as the only optional field. Plaintext with a missing or extra field
    is invalid.
  source: '2.1'
- id: AK-RECEIPT-05
  binds: sdk
  level: must
  text: Receipt plaintext does not repeat realm_id or created_at; the receiver takes Realm and send time
    from the signed envelope.
  source: '2.1'
- id: AK-RECEIPT-06
  binds: sdk
  level: must
  text: A sender's payload_sequence increases from each receipt to the next.
  source: '2.1'
- id: AK-RECEIPT-07
  binds: sdk
  level: must
  text: The plaintext actor_id equals the envelope's sender_actor_id. A receipt in which they differ is
    not shown.
  source: '2.1'
- id: AK-RECEIPT-08
  modelled: Test keys in a fixed directory stand in for DIDs and device authorisation.
  binds: sdk
  level: must
  text: A receipt is shown only after its sender device proof has been verified. An attestation from a
    relay does not stand in for that proof.
  source: '2.1'
- id: AK-RECEIPT-09
  modelled: One secret per scope stands in for the MLS exporter, and clients do not verify commit signatures.
  binds: sdk
  level: must
  text: A receipt is shown only if its RealmCommit basis, MLS epoch and AAD check out and it decrypts
    successfully.
  source: '2.1'
- id: AK-RECEIPT-10
  binds: sdk
  level: must
  text: A receipt whose envelope has outlived its TTL is not shown.
  source: '2.1'
- id: AK-RECEIPT-11
  binds: both
  level: must
  text: An envelope that carries the receipt target or exact kind in the clear is refused with schema_violation
    or signal_plaintext_forbidden.
  source: '2.1'
- id: AK-RECEIPT-12
  binds: server
  level: must
  text: The Station fans a Signal out only to members of its signed scope_ref; for a Circle scope, Realm
    members outside the Circle get nothing.
  source: '2.5'
- id: AK-RECEIPT-13
  modelled: Test keys in a fixed directory stand in for DIDs and device authorisation.
  binds: both
  level: must
  text: No party creates a receipt in another actor's name or forwards a receipt whose origin proof cannot
    be verified.
  source: '2.5'
- id: AK-RECEIPT-14
  binds: sdk
  level: should
  text: On receiving another actor's valid receipt, the client moves that actor's read indicator to the
    named event.
  source: '2.4'
- id: AK-RECEIPT-15
  binds: sdk
  level: should
  text: A receipt's plaintext is canonical JSON, since upstream's SDK drops any other.
  source: signal_plaintext.rs of the Rust SDK
- id: AK-DEBOUNCE-01
  binds: sdk
  level: should
  text: >-
    Pending receipts are coalesced per (realm_id, read_scope, actor), so that one for one key never
    displaces that of another. Only the coalescing is a MUST (AK-DEBOUNCE-09); its key is recommended.
  source: "2.3"
- id: AK-DEBOUNCE-02
  binds: sdk
  level: should
  text: Scroll-driven receipts are debounced so that one window (1 second by default) yields only the
    newest position per key.
  source: '2.3'
- id: AK-DEBOUNCE-03
  binds: sdk
  level: should
  text: The pending receipt is sent at once when the interaction ends, the window loses focus or the user
    explicitly marks as read.
  source: '2.3'
- id: AK-DEBOUNCE-04
  binds: server
  level: must
  text: The Station never merges receipts by meaning. It may batch Signals briefly, but does not drop
    one on the grounds that a later one supersedes it.
  source: '2.3'
- id: AK-DEBOUNCE-05
  binds: server
  level: must
  text: Signal batching and rate limits are keyed only on sender_actor_id, sender_device_id and scope_ref,
    never on Strand or read_scope.
  source: '2.3'
- id: AK-DEBOUNCE-06
  binds: server
  level: should
  text: A sender over the Signal rate limit is told so with rate_limited and retry_after_ms.
  source: '2.3'
- id: AK-DEBOUNCE-07
  binds: sdk
  level: must
  text: After rate_limited the client backs off, merges the receipts that accumulate meanwhile, and then
    retries.
  source: '2.3'
- id: AK-DEBOUNCE-08
  binds: sdk
  level: must
  text: 'The receiver merges decrypted receipts monotonically: reordered or repeated delivery never moves
    a reader''s shown position backwards.'
  source: '2.3'
- id: AK-DEBOUNCE-09
  binds: sdk
  level: must
  text: Receipt debouncing, merging and rate limits still apply when disclosure is required.
  source: '2.5'
- id: AK-DEBOUNCE-10
  binds: sdk
  level: must
  text: The client coalesces cursor writes per read_scope and submits only positions that advance beyond
    the cursor it already knows.
  source: '3.3'
- id: AK-DEBOUNCE-11
  binds: sdk
  level: should
  text: During continuous reading the newest position replaces the pending cursor write for the same (actor_id,
    device_id, realm_id, read_scope), and durable writes are debounced by at least 1 second.
  source: '3.3'
- id: AK-DEBOUNCE-12
  binds: sdk
  level: should
  text: The pending cursor write is sent at once when the user leaves the Strand, the app goes to the
    background or the user marks as read.
  source: '3.3'
- id: AK-PREF-01
  binds: sdk
  level: must
  text: The effective receipt preference is the Strand setting if there is one, otherwise the Realm setting,
    otherwise the default.
  source: '2.4'
- id: AK-PREF-02
  modelled: The harness hands each device its account's secret.
  binds: both
  level: must
  text: Receipt preferences sync between the user's devices through encrypted account data and are never
    broadcast to other actors.
  source: '2.4'
- id: AK-PREF-03
  binds: sdk
  level: must
  text: 'Where disclosure is optional, the preference alone decides: with an effective send=false the
    client sends no receipt. The user can change this at any time.'
  source: '2.4'
- id: AK-PREF-04
  binds: sdk
  level: must
  text: send=false has no effect on writing or syncing the private read cursor.
  source: '2.4'
- id: AK-PREF-05
  binds: sdk
  level: must
  text: Receiving and showing other actors' receipts does not depend on the user's own send preference.
  source: '2.4'
- id: AK-PREF-06
  binds: both
  level: must
  text: display=false only hides other actors' receipts locally. Station delivery and protocol state stay
    the same.
  source: '2.4'
- id: AK-POLICY-01
  binds: both
  level: must
  text: Where the policy event or one of its fields is absent, disclosure is optional, visibility is members
    and, in the earlier revision, scope_overrides_allowed is true.
  source: '2.5'
- id: AK-POLICY-02
  binds: both
  level: must
  text: disclosure accepts only required, optional or disabled; visibility only public, members or private;
    scope_overrides_allowed only a boolean.
  source: '2.5'
- id: AK-POLICY-03
  binds: both
  level: must
  text: 'The policy payload is closed: an unknown or misspelt field, including a repeated realm_id, is
    refused with schema_violation when parsed.'
  source: '2.5'
- id: AK-POLICY-04
  binds: both
  level: must
  text: An empty policy payload is refused; at least one field has to be present.
  source: '2.5'
- id: AK-POLICY-05
  binds: both
  level: must
  text: A policy payload containing child_privacy_tightening_against_required or any other parent-policy
    bypass field is refused with schema_violation.
  source: 2.5.1
- id: AK-POLICY-06
  binds: server
  level: must
  text: The policy is set only by its revision's policy event, which passes ordinary Event admission
    and applies to the Realm named in its envelope. It is not declared inside ak.realm.policy_bundle.
  source: '2.5'
- id: AK-POLICY-07
  waived: The reference has no MLS, and so no key_access_revision.
  binds: server
  level: must
  text: Changing the receipt policy leaves key_access_revision unchanged.
  source: '2.5'
- id: AK-POLICY-08
  binds: both
  level: must
  text: Only a Realm's own policy event decides its receipt policy. Linked, governing or source Realms
    impose no floor and play no part in admitting that event.
  source: '2.5'
- id: AK-POLICY-09
  only: inherited_policy
  binds: sdk
  level: must
  text: For a Strand scoped to a Circle, the effective policy is the stricter of the Realm's and the Circle's,
    so a Circle can never loosen it. For visibility, private is stricter than members, which is stricter
    than public.
  source: '2.5'
- id: AK-POLICY-10
  only: inherited_policy
  binds: both
  level: must
  text: When scope_overrides_allowed is false, a Circle cannot have a receipt policy of its own. There
    is no track-level override in any case.
  source: '2.5'
- id: AK-POLICY-11
  binds: sdk
  level: must
  text: Under disclosure=required the client sends receipts in that scope whatever the stored preference
    says.
  source: '2.5'
- id: AK-POLICY-12
  binds: sdk
  level: must
  text: Under disclosure=required the client does not let the user set send=false for that scope.
  source: '2.5'
- id: AK-POLICY-13
  binds: sdk
  level: should
  text: Under disclosure=required, each entry into the track sends at least one receipt covering the currently
    visible head.
  source: '2.5'
- id: AK-POLICY-14
  binds: sdk
  level: must
  text: Under disclosure=disabled the client generates no receipt for that scope, even with send=true.
  source: '2.5'
- id: AK-POLICY-15
  binds: sdk
  level: must
  text: Under disclosure=disabled a receiver discards any decrypted receipt for that scope without showing
    it. It cannot count on the Station to filter it.
  source: '2.5'
- id: AK-POLICY-16
  binds: both
  level: must
  text: disclosure=disabled has no effect on the private read cursor.
  source: '2.5'
- id: AK-POLICY-17
  binds: sdk
  level: must
  text: Under visibility=private a receiver discards a receipt without showing it unless the receiver
    sent the event that the receipt names.
  source: '2.5'
- id: AK-POLICY-18
  binds: sdk
  level: must
  text: 'Under visibility=members receipts are shown only to members of the Strand''s effective scope:
    the Circle if scope_circle_id is set, otherwise the Realm. Under public the audience is whoever that
    scope''s visibility already allows.'
  source: '2.5'
- id: AK-POLICY-19
  binds: sdk
  level: must
  text: On joining a Realm or entering a Strand the client presents the effective disclosure and visibility,
    and indicates whether policy locks the preference switch.
  source: '2.5'
- id: AK-POLICY-20
  binds: both
  level: must
  text: Neither value of history_access changes who may see receipts or creates anonymous readers.
  source: 2.5.1
- id: AK-POLICY-21
  waived: It binds a kind of deployment, which nothing on the wire identifies.
  binds: both
  level: should
  text: A metadata-private deployment uses members or private as receipt visibility, never public. Section
    2.5.1 says MUST, and section 2.5 SHOULD.
  source: 2.5 and 2.5.1
- id: AK-SCOPE-01
  only: scope_policy
  binds: sdk
  level: must
  text: A message's own scope, its Realm or its Circle, alone decides its receipt policy. Nothing is
    inherited, merged or locked between a Realm and its Circles.
  source: 2.5 of 2026-10-19
- id: AK-SCOPE-02
  only: scope_policy
  binds: both
  level: must
  text: Only ak.scope.read_receipt_policy sets a policy, with no null field. ak.realm.read_receipt_policy
    and scope_overrides_allowed are neither admitted nor used as a fallback.
  source: 2.5.1 of 2026-10-19
- id: AK-SCOPE-03
  only: scope_policy
  binds: server
  level: must
  text: A policy is committed to its own scope's stream, and needs the right to manage that very scope.
  source: 2.5.1 of 2026-10-19
- id: AK-SCOPE-04
  only: scope_policy
  binds: sdk
  level: must
  text: Each write replaces a scope's whole policy. A field that it leaves out takes its default.
  source: 2.5.1 of 2026-10-19
- id: AK-SCOPE-05
  only: scope_policy
  binds: sdk
  level: must
  text: The defaults hold only where a whole, verified stream shows that no policy was written. While a
    scope's policy is unverified, the client sends and shows no receipt there.
  source: 2.5.2 of 2026-10-19
- id: AK-SCOPE-06
  only: scope_policy
  binds: sdk
  level: must
  text: After a change of policy or membership the client checks its waiting and its shown receipts again.
    It withdraws those that are now forbidden, and never brings them back.
  source: 2.5.2 of 2026-10-19
- id: AK-SCOPE-07
  binds: server
  level: must
  text: A complete baseline covers each scope that the member is in, and current holds one row for each that has
    a policy, with the latest payload and its commit.
  source: 2.5.1 and 2.5.2 of 2026-10-19
- id: AK-CURSOR-01
  binds: both
  level: must
  text: The read cursor is persisted as encrypted account data or an actor-private event. It never appears
    in the shared Realm timeline.
  source: '3.1'
- id: AK-CURSOR-02
  binds: server
  level: must
  text: Accepting an advance does not move the Realm's reducer checkpoint.
  source: '6.6'
- id: AK-CURSOR-03
  binds: both
  level: must
  text: The payload of ak.read_cursor.advance is an ak.schema.read_cursor.v1 object that binds actor_id,
    device_id, realm_id, read_scope and a position made of event_id and hlc.
  source: '6.6'
- id: AK-CURSOR-04
  binds: both
  level: must
  text: A cursor object carries neither id nor updated_at, and no local storage key appears on the wire.
    One that has either field is invalid.
  source: '6.1'
- id: AK-CURSOR-05
  binds: both
  level: must
  text: A cursor is identified by (actor_id, realm_id, read_scope). Devices share the cursor for one triple,
    and different triples do not affect each other.
  source: '6.1'
- id: AK-CURSOR-06
  binds: server
  level: must
  text: Each update is a new advance event. The Station demands no revision, compare-and-set value or
    time field in the payload.
  source: '6.1'
- id: AK-CURSOR-07
  binds: server
  level: must
  text: updated_at in the advance response and in cross-device updates is the envelope created_at of the
    advance that currently wins, including when the one just submitted lost.
  source: '6.1'
- id: AK-CURSOR-08
  binds: both
  level: must
  text: Read scopes and notifications name a track with track_name; a field called track is invalid.
  source: '6.3'
- id: AK-CURSOR-09
  binds: server
  level: should
  text: The Station merges each advance into the current winner and keeps no full cursor history; any
    audit trail is limited to device, old and new position, and time.
  source: '3.3'
- id: AK-MERGE-01
  binds: both
  level: must
  text: When both positions are committed on the same stream, the one with the greater stream_position
    wins, whatever the HLCs and device ids.
  source: '6.5'
- id: AK-MERGE-02
  binds: both
  level: must
  text: A cursor that arrives late with a dominated position never moves the result backwards or makes
    the unread count rise again.
  source: '6.5'
- id: AK-MERGE-03
  binds: both
  level: must
  text: When the positions are committed on different streams (Realm, Circle or Sidecar), stream_position
    is not compared and the greater HLC wins.
  source: '6.5'
- id: AK-MERGE-04
  binds: both
  level: must
  text: When both cursors point at the same event, the greater HLC wins.
  source: '6.5'
- id: AK-MERGE-05
  binds: both
  level: must
  text: Only when neither position dominates and the HLCs are identical does lexicographic device_id order
    break the tie, with the same result in either arrival order.
  source: '6.5'
- id: AK-ADMIT-01
  binds: server
  level: must
  text: An advance whose position event is committed outside the cursor's realm_id is refused with param_invalid
    and writes nothing.
  source: '6.5'
- id: AK-ADMIT-02
  binds: server
  level: must
  text: An advance whose position event lies outside the owner's readable range on that stream is refused
    with param_invalid and writes nothing.
  source: '6.5'
- id: AK-ADMIT-03
  binds: server
  level: must
  text: Admission ignores whether the position event belongs to the container in read_scope.container_ref;
    such a mismatch is no reason to refuse.
  source: '6.5'
- id: AK-ADMIT-04
  binds: server
  level: must
  text: If the Station does not yet hold the committed coordinates of the position event, it refuses with
    temporarily_unavailable and writes nothing. It neither picks a winner by HLC nor stores a provisional
    value.
  source: '6.5'
- id: AK-ADMIT-05
  binds: sdk
  level: must
  text: After temporarily_unavailable the client retries with exactly the same event bytes.
  source: '6.5'
- id: AK-ADMIT-06
  modelled: Test keys and tokens stand in for DIDs and DPoP.
  binds: both
  level: must
  text: An advance is a complete event signed by the actor or an authorised device or session, submitted
    unchanged as advance_event of ak.self.read_cursor.command.advance.v1.
  source: '6.6'
- id: AK-ADMIT-07
  binds: server
  level: must
  text: The Station neither builds an advance event from bare cursor fields nor signs one for the client.
  source: '6.6'
- id: AK-SYNC-01
  binds: server
  level: must
  text: The Station discloses a read cursor only to authorised devices of the same principal, never to
    other Realm members.
  source: '6.6'
- id: AK-SYNC-02
  binds: server
  level: must
  text: The winning cursor reaches the actor's other devices as an ak.read_cursor.update device message.
    Its content is an ak.schema.read_cursor_update.v1 object and never labels itself ak.schema.read_cursor.v1.
  source: '6.6'
- id: AK-SYNC-03
  binds: sdk
  level: must
  text: Each device merges incoming cursors by the section 6.5 rules and then recomputes notification
    state, unread count and push suppression, so reading on one device clears unread on the others.
  source: '6.6'
- id: AK-SYNC-04
  binds: sdk
  level: must
  text: If the cursor's target event is invisible, missing or redacted on a device, the client keeps the
    cursor and marks the projection target_missing or redacted. It does not fall back to an earlier cursor.
  source: '6.6'
- id: AK-SYNC-05
  binds: both
  level: must
  text: A notification's read or unread state is never written back as a shared Realm fact. Advancing
    a cursor discloses nothing to others; that takes a separately authorised receipt which policy allows.
  source: '6.6'
- id: AK-SYNC-06
  binds: sdk
  level: must
  text: A client accepts a sync response that holds only the final cursor position and count, and does
    not treat skipped intermediate values or badge flicker as lost events.
  source: '4'
- id: AK-SYNC-07
  binds: server
  level: should
  text: The Station coalesces cursor and notification updates that fall in a short window, and its sync
    response carries a checkpoint or token covering them.
  source: '6.5'
- id: AK-THREAD-01
  binds: both
  level: must
  text: A receipt or advance aimed at a reply inside a thread updates only that thread's read position,
    not that of the parent discussion timeline.
  source: '5'
- id: AK-THREAD-02
  binds: both
  level: must
  text: A receipt or advance on the parent discussion timeline leaves every thread's read position unchanged.
  source: '5'
- id: AK-THREAD-03
  binds: both
  level: must
  text: 'A thread has no id of its own and is named by its root message id: in read_scope.object_ref for
    a receipt and in read_scope.container_ref for a cursor.'
  source: '5'
- id: AK-THREAD-04
  binds: both
  level: must
  text: Receipts and cursors each validate read_scope against their own set of kinds; a kind that only
    the other supports is invalid.
  source: '5'
- id: AK-UNREAD-01
  binds: both
  level: must
  text: The unread count of a Strand's discussion track is the number of notification-worthy messages
    or object events in that track after the event the latest cursor points at.
  source: '4'
- id: AK-UNREAD-02
  binds: sdk
  level: must
  text: 'Receipt display and unread counts are derived separately: a receipt does not change an unread
    count, and a count does not produce a receipt indicator.'
  source: '2.2'
- id: AK-UNREAD-03
  waived: The reference has no delegated notification service.
  binds: server
  level: must
  text: A delegated notification service limits its results to the minimum allowed by the caller's permissions
    and the plaintext_visible_services rules.
  source: '4'
- id: AK-UNREAD-04
  binds: server
  level: should
  text: An unread count returned by the server comes with the cursor, rule and source-event checkpoints
    or with a sync token.
  source: '6.6'
- id: AK-UNREAD-05
  binds: sdk
  level: must
  text: A client that finds a checkpoint is behind derives the count again or asks for the delta. It never
    treats the push provider's badge as authoritative.
  source: '6.6'
- id: AK-NOTIF-01
  binds: both
  level: must
  text: An ordinary notification's id is "ak:notification_projection:" plus the unpadded base64url (44
    characters) of byte 0x01 followed by the full SHA-256 of "ak.notification-projection.v1", one LF and
    the RFC 8785 form of the preimage.
  source: '6.3'
- id: AK-NOTIF-02
  binds: both
  level: must
  text: The preimage holds exactly the full recipient_account_id, realm_id, the original source_event_id
    and notification_kind. Changing any of them gives a different id.
  source: '6.3'
- id: AK-NOTIF-03
  binds: both
  level: must
  text: The id is the same on every device and is unaffected by rule id, revision, cursor, preview, language
    or time. It is reused after a rule is switched off and on or the cache is rebuilt.
  source: '6.3'
- id: AK-NOTIF-04
  binds: both
  level: must
  text: One source event yields at most one notification per recipient account and kind.
  source: '6.3'
- id: AK-NOTIF-05
  binds: both
  level: must
  text: An ordinary notification object has the recipient's full account ActorId as actor_id and always
    has realm_id.
  source: '6.3'
- id: AK-NOTIF-06
  binds: sdk
  level: must
  text: The receiver recomputes a notification's id and compares it with the one given, accepting the
    notification only if they match.
  source: '6.3'
- id: AK-NOTIF-07
  modelled: A commit from the Station stands in for signed acceptance evidence.
  binds: sdk
  level: must
  text: A matching id proves nothing about origin or access. The client verifies the source event and
    its acceptance evidence first, then derives the notification from current access and rules.
  source: '6.3'
- id: AK-NOTIF-08
  binds: server
  level: must
  text: Ordinary notifications are delivered only in notifications.items of account subscribe. They are
    not placed in account_data.events, carried by an altered source event or served by another HTTP endpoint.
  source: '6.3'
- id: AK-NOTIF-09
  binds: server
  level: must
  text: A notification row delivered through account subscribe has no state field.
  source: '6.3'
- id: AK-NOTIF-10
  binds: both
  level: must
  text: When the source is missing or redacted, or access is revoked, the old preview is cleared. A retained
    archive or dismiss entry cannot bring the content back.
  source: '6.3'
- id: AK-NOTIF-11
  binds: both
  level: must
  text: Ids of the form ak:notification:<uuidv7> are reserved for Agent approvals, and neither id form
    substitutes for the other. Invites use their own delivery entry and are not ordinary notifications.
  source: '6.3'
- id: AK-NOTIF-12
  binds: sdk
  level: must
  text: In a shared inbox entry, the id at the end of the key and notification_id in the decrypted value
    are identical.
  source: '6.3'
- id: AK-NOTIF-13
  modelled: The harness hands each device its account's secret.
  binds: sdk
  level: must
  text: Archive and dismiss sync through encrypted account data with compare-and-set and merge by HLC
    and device; on conflict the client re-reads and merges again. They do not alter the read state derived
    from the cursor.
  source: '6.3'
- id: AK-NOTIF-14
  binds: both
  level: must
  text: notification_kind is one of message, mention, reply, assignment, schedule, invite, reaction, policy,
    call, applet, agent, moderation or system. Any other value makes the notification invalid.
  source: '6.3'
- id: AK-NOTIF-15
  binds: both
  level: must
  text: The kind comes from the registered receiver-side rules and is never guessed from the event kind's
    name, UI text or an unverified preview.
  source: '6.3'
- id: AK-NOTIF-16
  binds: both
  level: must
  text: Whether a notification is generated depends on the source event, recipient account, current access,
    private watch, block, do-not-disturb and notification rules, and acceptance evidence. If a needed
    fact is missing none is generated, and a cached row or account-data wrapper cannot fill the gap.
  source: '6.3'
- id: AK-NOTIF-17
  binds: sdk
  level: should
  text: A notification's read or unread state is derived from the read cursor together with the notification
    rules.
  source: '6.5'
- id: AK-NOTIF-18
  binds: both
  level: must
  text: A notification projection is tied to a read cursor checkpoint, a notification rule checkpoint
    and a source event checkpoint.
  source: '6.6'
- id: AK-PUSH-01
  binds: server
  level: must
  text: A read receipt never causes a push notification, whatever its visibility.
  source: '2.3'
- id: AK-PUSH-02
  binds: server
  level: must
  text: A cursor change never causes a notification of its own; it may only trigger recomputation of unread
    count, badge and push suppression.
  source: '6.5'
- id: AK-QUERY-01
  binds: sdk
  level: must
  text: The notification query runs on the client's local inbox with no HTTP request. state, cursor and
    limit are all optional, and state filters the results.
  source: '6.4'
- id: AK-QUERY-02
  binds: sdk
  level: must
  text: The query result always has a notifications array holding only what the current principal and
    device may see; counts and next_cursor are optional.
  source: '6.4'
- id: AK-QUERY-03
  binds: sdk
  level: must
  text: >-
    A query returns at most limit items.
  source: "6.4"
- id: AK-QUERY-04
  binds: sdk
  level: must
  text: Passing a result's next_cursor as cursor returns the following page.
  source: '6.4'
- id: AK-QUERY-05
  binds: sdk
  level: should
  text: >-
    The client enforces a maximum of its own on limit. The specification asks that of a server, but makes
    the query local.
  source: "6.4"
- id: AK-SIGNAL-01
  binds: server
  level: must
  text: A Signal lives at most 120 s in the class setup, 60 s in moderation and 30 s in session. A longer
    one is refused with signal_ttl_out_of_range.
  source: sync/signal.md 2
- id: AK-SIGNAL-02
  binds: server
  level: must
  text: A Signal whose sender lacks the right to its class is refused with signal_class_denied.
  source: sync/signal.md 3.1
- id: AK-SIGNAL-03
  binds: both
  level: must
  text: authority_commit_id names a commit of the Signal's own scope. A Circle's Signal also names a
    commit of its Realm in parent_realm_authority_commit_id.
  source: sync/signal.md 3.0
- id: AK-DATA-01
  binds: server
  level: must
  text: Each account's key has its own revision, which only rises, also through a delete. A write that
    expects another revision is refused with cas_conflict and the current entry.
  source: account-data-operations.schema.json
- id: AK-DATA-02
  binds: server
  level: must
  text: An inbox key ends in a whole notification id, and a private view's in a view id. A write to any other
    key of those namespaces is refused.
  source: discovery/client-preferences.md 3.2
- id: AK-DATA-03
  binds: both
  level: must
  text: Account data is written as an ak.account_data.set event that its holder signed. Its value is
    encrypted with XChaCha20-Poly1305 and bound to that account and key.
  source: account-data-encrypted-value.schema.json
- id: AK-DATA-04
  binds: sdk
  level: must
  text: An inbox entry holds dismissed or archived, with updated_hlc and origin_device_id. read and unread
    come from the cursor, and are never written there or taken from there.
  source: discovery/client-preferences.md 3.2
- id: AK-DATA-05
  binds: server
  level: must
  text: The Station never reads a personal blocklist, and delivers as if there were none.
  source: discovery/client-preferences.md 3.5
- id: AK-DATA-06
  binds: server
  level: must
  text: JSON with a repeated key, a number that is not a plain integer, text that is not NFC or holds U+FEFF,
    or more than 64 levels has no canonical form and is refused with schema_violation.
  source: encoding-fixture.json; canonical.rs of the Rust SDK
- id: AK-DATA-07
  binds: sdk
  level: must
  text: A client takes only account data that its own account signed, and never an earlier revision over a
    later one. After cas_conflict it applies its change to the current entry.
  source: account-data-operations.schema.json
- id: AK-DATA-08
  binds: sdk
  level: should
  text: A call that changes account data succeeds only if its own write went out and was not refused. A
    refused change does not take effect on the device.
  source: readproof
- id: AK-SIGNAL-04
  binds: sdk
  level: must
  text: A receiver keeps the highest payload_sequence, a u64, for each actor, device and scope. It drops a
    Signal that is not above it, accepts any gap, and counts only Signals that passed every other check.
  source: sync/signal.md 2
- id: AK-SIGNAL-05
  modelled: One secret per scope and epoch stands in for the MLS exporter.
  binds: sdk
  level: must
  text: A sender seals with the scope's current epoch, and never uses a nonce twice in one, not even after a
    restart.
  source: sync/signal.md 1
- id: AK-SIGNAL-06
  binds: server
  level: must
  text: The Station admits a Signal only from a current member of its scope, with a scope of the Realm that
    it names, and in an envelope of at most 64 KiB.
  source: sync/signal.md 2 and 3.1
- id: AK-SIGNAL-07
  binds: server
  level: must
  text: Each connected device of a current member gets the envelope as it was sent, with a delivery_authority
    that names the recipient's account and the sender's key.
  source: sync/signal.md 3.1
- id: AK-ADMIT-08
  modelled: Test tokens stand in for DPoP.
  binds: server
  level: must
  text: The Station acts only for the account of a valid access token.
  source: '6.6'
- id: AK-CURSOR-10
  binds: sdk
  level: should
  text: A client writes a cursor or sends a receipt only for a message that its user read, and never announces
    later what was read in private. The exception is the receipt that a required policy asks for on entering.
  source: readproof
- id: AK-CURSOR-11
  binds: sdk
  level: should
  text: Each HLC that a client writes is at or after its clock, and greater than its last, so that its later
    change wins.
  source: readproof
- id: AK-SYNC-08
  binds: sdk
  level: must
  text: A client merges only well-formed ak.read_cursor.update messages whose actor is its own.
  source: device-message.schema.json
- id: AK-SYNC-09
  binds: sdk
  level: should
  text: A position that could not be written for now is written later, unless a further one has replaced it.
    One that is refused for good is given up, and holds up no other, nor does a receipt that is backing off. The answer to an advance is merged like any
    cursor.
  source: readproof
- id: AK-STREAM-01
  only: auto_reconnect
  binds: sdk
  level: should
  text: When either stream ends, the client subscribes again until it has both, and pauses between attempts.
    A catch-up that is cut short takes nothing away.
  source: readproof
- id: AK-STREAM-02
  binds: sdk
  level: should
  text: A connect that cannot subscribe says so, or succeeds later. After a disconnect the client does not
    subscribe.
  source: readproof
- id: AK-STREAM-03
  only: streaming
  binds: sdk
  level: should
  text: Each heartbeat reaches the application once, however often the client has reconnected.
  source: readproof
- id: AK-STREAM-04
  binds: sdk
  level: must
  text: A delta may hold any of its sections alone. With streams_limited, a stream that is absent from it is
    not taken to be gone.
  source: account-subscribe-frame.schema.json
- id: AK-STREAM-05
  binds: server
  level: must
  text: Account subscribe gives each device the commits of its member's streams in order, its cursors, account
    data and rows, and the Realms that it joined and left, in lists of at most 100. It withholds the messages
    outside the readable range.
  source: account-subscribe-frame.schema.json
- id: AK-STREAM-06
  binds: sdk
  level: should
  text: Nothing gets stuck. A disconnect or a close returns while a frame is on its way, and once the network is
    well again the client connects and its calls succeed (readproof's advice).
  source: readproof
- id: AK-STREAM-07
  binds: server
  level: must
  text: A subscribe with after brings exactly what lies behind that cursor. A cursor that the device was not
    given, or whose history floor has moved, is refused with cursor_integrity_invalid.
  source: client-sync.md 2.2, 11.1 and 12.2
- id: AK-STREAM-08
  binds: server
  level: must
  text: Frames are canonical JSON. Only a subscribe with catchup gets catchup_complete, after at least one delta
    and within 16 frames. Only the last page of a baseline completes its channels.
  source: client-sync.md 2.3; account_subscribe.rs of the Rust SDK
- id: AK-STREAM-09
  binds: server
  level: must
  text: Without credentials, /_arkret/describe gives the Station's id, its base URL and its account authority.
  source: station_connection.rs of the Rust SDK
