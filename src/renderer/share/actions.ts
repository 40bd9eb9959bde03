import { Braces, Code, FileInput, Share, Terminal } from 'lucide-react'
import { isOutgoing, type CallRow } from '../../shared/model.ts'
import { SDK_METHODS, type SnippetKind } from '../../shared/share.ts'
import { rpc } from '../api/connection.ts'
import type { Action } from '../state/actions.ts'
import { attempt, copyText } from '../state/toast.ts'
import { useView } from '../traffic/view.ts'
import { useShare } from './state.ts'

export const PICKER_ID = 'recording-picker'

export const importRecording: Action = {
  label: 'Import a recording',
  icon: FileInput,
  run: () => document.getElementById(PICKER_ID)?.click(),
}

export const exportSession = (id: string): Action => ({
  label: 'Export…',
  icon: Share,
  run: () => useShare.setState({ exporting: id }),
})

export function copyActions(call: CallRow): Action[] {
  if (isOutgoing(call)) return []
  const { id, requester, method } = call
  const copyAs = (kind: SnippetKind, title: string, icon: Action['icon']): Action => ({
    label: `Copy as ${title}`,
    icon,
    run: () => {
      const reveal = useView.getState().revealed === id
      attempt(rpc.call('share.snippet', { call: id, kind, reveal }).then(copyText))
    },
  })
  const json = copyAs('json', 'JSON', Braces)
  if (requester === 'server') return [json]
  const code = [copyAs('typescript', 'TypeScript', Code), copyAs('python', 'Python', Code)]
  return [json, copyAs('curl', 'curl', Terminal), ...(SDK_METHODS.has(method) ? code : [])]
}
