import { GitCompareArrows, History } from 'lucide-react'
import type { CallRow, SessionRow } from '../../shared/model.ts'
import { rpc } from '../api/connection.ts'
import { SHORTCUTS, type Action } from '../state/actions.ts'
import { attempt } from '../state/toast.ts'
import { compare } from './state.ts'

async function compareWithPrevious({ id, name, method }: CallRow): Promise<void> {
  const before = await rpc.call('diff.previous', { id })
  if (before === null) throw new Error(`This is the first recorded call of ${name ?? method}.`)
  compare({ kind: 'calls', before, after: id })
}

export const compareCall = (call: CallRow): Action => ({
  label: 'Compare with…',
  icon: GitCompareArrows,
  key: SHORTCUTS.compare.key,
  run: () => compare({ kind: 'pick a call', call }),
})

export const compareCallActions = (call: CallRow): Action[] => [
  compareCall(call),
  {
    label: 'Compare with its previous call',
    icon: History,
    run: () => attempt(compareWithPrevious(call)),
  },
]

export const compareSession = (session: SessionRow): Action => ({
  label: 'Compare with another session…',
  icon: GitCompareArrows,
  run: () => compare({ kind: 'pick a session', session }),
})

export const compareFiles: Action = {
  label: 'Compare two catalogue files…',
  icon: GitCompareArrows,
  run: () => compare({ kind: 'pick files' }),
}
