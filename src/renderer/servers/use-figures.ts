import { useEffect, useState } from 'react'
import type { Output } from '../../shared/api.ts'
import { messageOf } from '../../shared/errors.ts'
import type { ServerDetail, ServerUsage } from '../../shared/servers.ts'
import { coalesce } from '../api/coalesce.ts'
import { onBatch, onEpoch, rpc } from '../api/connection.ts'
import { sleep } from '../api/sleep.ts'

const PAUSE_MS = 1000

export interface Figures {
  usage?: ServerUsage
  cost?: Output<'servers.cost'>
  error?: string
}

/** A server's calls and tokens, kept up to date. They come after its catalogue, which does not wait for them. */
export function useFigures(server: string, { source, catalogue }: ServerDetail): Figures {
  const [figures, setFigures] = useState<Figures>({})

  useEffect(() => {
    let isWanted = true
    let hasCost = false
    const show = (found: Figures) =>
      isWanted && setFigures((known) => ({ ...known, error: undefined, ...found }))
    const load = coalesce(async () => {
      try {
        for (let isCounting = true; isWanted && isCounting;) {
          const usage = await rpc.call('servers.usage', { server })
          isCounting = usage.isCounting
          show({ usage })
          if (!hasCost) show({ cost: await rpc.call('servers.cost', { server, source }) })
          hasCost = true
        }
      } catch (error) {
        show({ error: messageOf(error) })
      }
      await sleep(PAUSE_MS)
    })
    const stops = [
      onEpoch(load),
      onBatch(({ sessions, removedSessions }) => {
        if (removedSessions.length > 0 || sessions.some(({ name }) => name === server)) load()
      }),
    ]
    load()
    return () => {
      isWanted = false
      for (const stop of stops) stop()
    }
  }, [server, source, catalogue])

  return figures
}
