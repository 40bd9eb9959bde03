import { Plus, PowerOff, Reply, Timer, Zap } from 'lucide-react'
import type { CallRow } from '../../shared/model.ts'
import { isActive } from '../../shared/overrides.ts'
import type { Action } from '../state/actions.ts'
import { switchOverrides, useOverrides, type Kind } from './state.ts'

const open = (kind: Kind, call?: CallRow) => () => useOverrides.setState({ adding: { kind, call } })

export const addOverride: Action = { label: 'Add an override', icon: Plus, run: open('delay') }

const activeIds = () =>
  useOverrides
    .getState()
    .overrides.filter(isActive)
    .map(({ id }) => id)

export const stopOverrides: Action = {
  label: 'Turn off all overrides',
  icon: PowerOff,
  run: () => switchOverrides(activeIds(), false),
}

export const overrideActions = (): Action[] =>
  activeIds().length > 0 ? [addOverride, stopOverrides] : [addOverride]

export const answerWith = (call: CallRow): Action => ({
  label: 'Answer this call with…',
  icon: Reply,
  run: open('answer', call),
})

/** Only what a client asks can be overridden. */
export const overrideCallActions = (call: CallRow): Action[] =>
  call.requester === 'server'
    ? []
    : [
        answerWith(call),
        { label: 'Delay calls like this…', icon: Timer, run: open('delay', call) },
        {
          label: 'Fail calls like this…',
          icon: Zap,
          run: open(call.method === 'tools/call' ? 'tool-error' : 'rpc-error', call),
        },
      ]
