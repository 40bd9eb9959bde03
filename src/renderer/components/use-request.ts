import { useCallback, useState } from 'react'
import { messageOf } from '../../shared/errors.ts'

/** Work that the user asks for, whose failure is shown where they asked. */
export function useRequest() {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false })
  const send = useCallback((work: Promise<unknown>): void => {
    setState({ isBusy: true })
    work.then(
      () => setState({ isBusy: false }),
      (error: unknown) => setState({ isBusy: false, error: messageOf(error) }),
    )
  }, [])
  return { ...state, send }
}
