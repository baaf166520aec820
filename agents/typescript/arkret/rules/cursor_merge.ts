// Which of two read cursors for one read scope stands (section 6.5).

/** A cursor, with the coordinates at which its event is committed. */
export interface Position {
  stream: string;
  stream_position: number | bigint;
  hlc: string;
  device_id: string;
}

/** Streams have no order between them, so there, and on one event, the tie-break decides. */
export function beats(one: Position, other: Position): boolean {
  if (one.stream === other.stream && one.stream_position !== other.stream_position) {
    return one.stream_position > other.stream_position;
  }
  return one.hlc + one.device_id > other.hlc + other.device_id;
}
