import { useEffect, useEffectEvent, useState } from 'react'
import type { Batch } from '../../shared/api.ts'
import { messageOf } from '../../shared/errors.ts'
import { coalesce } from './coalesce.ts'
import { isConnected, onBatch, onEpoch } from './connection.ts'

export interface Remote<T> {
  /** The last answer. It stays while the next one loads, so that nothing flickers. */
  data: T | undefined
  error: string | undefined
  reload: () => void
}

/** Keeps something from the service up to date. A new `load` function loads anew, so memoise it. */
export function useRemote<T>(
  load: () => Promise<T>,
  isOutdatedBy: (batch: Batch, data: T | undefined) => boolean,
): Remote<T> {
  const [state, setState] = useState<Remote<T>>({ data: undefined, error: undefined, reload: () => {} })
  const isOutdated = useEffectEvent((batch: Batch) => isOutdatedBy(batch, state.data))

  useEffect(() => {
    let wanted = true
    const reload: () => void = coalesce(async () => {
      if (!wanted) return
      try {
        const data = await load()
        if (wanted) setState({ data, error: undefined, reload })
      } catch (error) {
        if (wanted)
          setState(({ data }) => ({
            data: isConnected() ? undefined : data,
            error: messageOf(error),
            reload,
          }))
      }
    })
    const stops = [
      onEpoch(reload),
      onBatch((batch) => {
        if (isOutdated(batch)) reload()
      }),
    ]
    reload()
    return () => {
      wanted = false
      for (const stop of stops) stop()
    }
  }, [load])

  return state
}
