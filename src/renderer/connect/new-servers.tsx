import { Plug, X } from 'lucide-react'
import { plural } from '../../shared/format.ts'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { attempt } from '../state/toast.ts'
import { addressesOf, canConnect, entriesOf, listed, readersOf } from './inventory.ts'
import { review, showInventory, useClients } from './state.ts'

export function NewServersNotice() {
  const inventory = useClients((state) => state.inventory)
  const added = entriesOf(inventory?.files ?? []).filter((entry) => entry.isNew && canConnect(entry))
  if (!inventory || added.length === 0) return null

  const files = inventory.files.filter(({ path }) => added.some(({ file }) => file === path))
  const where = listed(readersOf(files, inventory.clients).map(({ title }) => title)) || 'a config file'
  const names = listed(added.map(({ name }) => name))
  const entries = addressesOf(added)
  const isOne = added.length === 1
  const connect = () => review({ action: 'wrap', entries })
  const dismiss = () => attempt(rpc.call('clients.dismiss', { entries }).then(showInventory))
  return (
    <Banner
      tone="info"
      icon={Plug}
      control={
        <>
          <ActionButton action={{ label: isOne ? 'Connect it' : 'Connect them', icon: Plug, run: connect }} />
          <IconButton action={{ label: 'Dismiss', icon: X, run: dismiss }} />
        </>
      }
    >
      <p className="clipped" title={names}>
        {isOne ? 'A new server' : plural(added.length, 'new server')} in {where}: <strong>{names}</strong>
      </p>
    </Banner>
  )
}
