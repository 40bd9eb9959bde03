import { useMemo, useState } from 'react'
import type { CallDetail, FrameBody } from '../../../shared/model.ts'
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import { rpc, touchesSession } from '../../api/connection.ts'
import { useRemote } from '../../api/use-remote.ts'
import { isOpen } from '../status.tsx'

const LARGEST_LOADED_UNASKED = 2_000_000
/** Part of an image or a sound is of no use. */
const MEDIA = /"(?:data|blob)"\s*:\s*"/

export interface LoadedCall extends CallDetail {
  revealed: boolean
  /** Every frame was fetched as far as the service gives it. */
  whole: boolean
}

/** An HTTP response can stay open after the answer that it carried. */
const mayGrow = ({ call, http }: CallDetail) =>
  isOpen(call) || http.some(({ durationMs }) => durationMs === null)

function completed(outgoing: CallDetail['outgoing'], frames: FrameBody[]): CallDetail['outgoing'] {
  const last = frames.findLast(({ kind }) => kind === 'outgoing' || kind === 'outgoing-end')
  if (!outgoing?.truncated || !last || last.truncated) return outgoing
  return { ...outgoing, exchange: JSON.parse(last.text) as Exchange, truncated: false }
}

export function callLoader(id: number, reveal: boolean, whole: boolean): () => Promise<LoadedCall> {
  // An open call is loaded again with each progress message, but its frames never change.
  const fetched = new Map<number, FrameBody>()
  const complete = async (frame: FrameBody) => {
    if (!frame.truncated || !(whole || frame.bytes <= LARGEST_LOADED_UNASKED || MEDIA.test(frame.text)))
      return frame
    const body = fetched.get(frame.id) ?? (await rpc.call('frames.get', { id: frame.id, reveal }))
    fetched.set(frame.id, body)
    return body
  }
  return async () => {
    const detail = await rpc.call('calls.get', { id, reveal })
    const frames = await Promise.all(detail.frames.map(complete))
    return { ...detail, frames, outgoing: completed(detail.outgoing, frames), revealed: reveal, whole }
  }
}

export function useCallDetail(id: number, reveal: boolean) {
  const [wantedWhole, setWantedWhole] = useState<number>()
  const whole = wantedWhole === id
  const remote = useRemote(
    useMemo(() => callLoader(id, reveal, whole), [id, reveal, whole]),
    (batch, detail) =>
      batch.calls.some((call) => call.id === id) ||
      (detail !== undefined && mayGrow(detail) && touchesSession(batch, detail.call.session)),
  )
  return { ...remote, isLoadingWhole: whole && !remote.data?.whole, loadWhole: () => setWantedWhole(id) }
}
