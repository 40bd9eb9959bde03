import type { ConfigFile } from '../../shared/clients.ts'
import { plural } from '../../shared/format.ts'
import { Switch } from '../components/switch.tsx'
import { tally } from './inventory.ts'

export function countOf(files: ConfigFile[]): string {
  const { total, connected, connectable } = tally(files)
  if (total === 0) return files.some(({ problem }) => problem) ? 'Cannot be read' : 'No servers'
  if (connected > 0) return `${connected} of ${total} connected`
  return connectable === total ? plural(total, 'server') : `${connectable} of ${total} can be connected`
}

interface Props {
  label: string
  files: ConfigFile[]
  onChange: (on: boolean) => void
}

/** On once every server that can be connected is. */
export function GroupSwitch({ files, ...rest }: Props) {
  const { connected, connectable } = tally(files)
  const on = connected > 0 && (connectable === 0 || 'partly')
  return <Switch on={on} disabled={connected + connectable === 0} {...rest} />
}
