import { useCallback } from 'react'
import type { Input, Method, Output } from '../../shared/api.ts'
import { rpc } from '../api/connection.ts'
import { useRemote, type Remote } from '../api/use-remote.ts'

const never = () => false

/** Asks again when the input changes, but not for new traffic: a diff holds still while it is read. */
export function useAnswer<M extends Method>(
  method: M,
  input: Input<M>,
): Remote<Output<M>> & { isStale: boolean } {
  const asked = JSON.stringify(input)
  const load = useCallback(
    async () => ({ asked, answer: await rpc.call(method, JSON.parse(asked) as Input<M>) }),
    [method, asked],
  )
  const { data, ...rest } = useRemote(load, never)
  return { ...rest, data: data?.answer, isStale: data?.asked !== asked }
}
