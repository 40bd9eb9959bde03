import type { FrameBody } from '../../../shared/model.ts'

/** One request of a call, and its answer if it got one. */
export interface Round {
  request: FrameBody
  /** As it went to the server, if a person changed it. */
  edit?: FrameBody
  /** What the requester got. */
  response?: FrameBody
  /** The server's answer, if Sluice gave another in its place. */
  replaced?: FrameBody
}

export function roundsOf(frames: readonly FrameBody[]): Round[] {
  const rounds: Round[] = []
  for (const frame of frames) {
    const last = rounds.at(-1)
    if (frame.kind === 'request' || frame.kind === 'outgoing') rounds.push({ request: frame })
    else if (frame.kind === 'edit' && last) last.edit = frame
    else if (frame.kind === 'outgoing-end' && last) last.response = frame
    else if (frame.kind === 'response' && last) {
      if (frame.from === 'sluice' && last.response?.from === 'server')
        Object.assign(last, { replaced: last.response, response: frame })
      last.response ??= frame
    }
  }
  return rounds
}
