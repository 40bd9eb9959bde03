import type { FrameBody } from '../../../shared/model.ts'

/** One request of a call, and its answer if it got one. */
export interface Round {
  request: FrameBody
  response?: FrameBody
}

export function roundsOf(frames: readonly FrameBody[]): Round[] {
  const rounds: Round[] = []
  for (const frame of frames) {
    const last = rounds.at(-1)
    if (frame.kind === 'request') rounds.push({ request: frame })
    else if (frame.kind === 'response' && last) last.response ??= frame
  }
  return rounds
}
