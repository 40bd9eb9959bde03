import { LoaderCircle } from 'lucide-react'
import { useState } from 'react'
import { plural } from '../../shared/format.ts'
import type { Candidate, ChosenServer, GatewaySetup } from '../../shared/gateway-setup.ts'
import type { HostedServer } from '../../shared/gateway.ts'
import { rpc } from '../api/connection.ts'
import { ConfirmDelete } from '../components/confirm-delete.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { listed } from '../connect/inventory.ts'
import { shortCommand } from '../connect/short-command.ts'
import { attempt } from '../state/toast.ts'
import { chooseTools, retry } from './actions.ts'
import { ServerFailure } from './server-failure.tsx'
import { changeSetup } from './state.ts'
import { SwitchRow } from './switch-row.tsx'

/** One of the two is there: a server may be found and not chosen, or be written only in the gateway's file. */
interface Row {
  key: string
  server: ChosenServer | Candidate
  found?: Candidate
  chosen?: ChosenServer
}

/** In an order that choosing does not change, so that no row moves from under the pointer. */
function rowsOf({ servers, candidates }: GatewaySetup): Row[] {
  const own = servers.filter(({ name }) => !candidates.some(({ chosenAs }) => chosenAs === name))
  return [
    ...own.map((chosen) => ({ key: chosen.name, server: chosen, chosen })),
    ...candidates.map((found) => {
      const chosen = servers.find(({ name }) => name === found.chosenAs)
      return { key: found.id, server: chosen ?? found, found, chosen }
    }),
  ]
}

function Origin({ server: { kind, target }, found }: Pick<Row, 'server' | 'found'>) {
  const places = found?.foundIn ?? []
  return (
    <p className="small faint clipped" title={[target, ...places.map(({ file }) => file)].join('\n')}>
      {listed([...new Set(places.map(({ label }) => label))]) || 'gateway.json'}
      {target && ` · ${kind === 'stdio' ? shortCommand(target) : target}`}
    </p>
  )
}

function Standing({ chosen, hosted }: { chosen: ChosenServer; hosted: HostedServer | undefined }) {
  const { allowedTools, disabled } = chosen
  if (disabled) return <p className="small soft">Disabled in gateway.json</p>
  if (!hosted || hosted.state === 'idle')
    return allowedTools && <p className="small soft">{plural(allowedTools.length, 'tool')} allowed</p>
  const { state, problem, luaName, tools, tokens } = hosted
  if (state === 'starting')
    return (
      <p className="line small soft">
        <LoaderCircle className="spinning" /> Starting
      </p>
    )
  if (state === 'failed') return <ServerFailure server={chosen} problem={problem ?? ''} />
  return (
    <p className="line small soft">
      <span className="dot" data-live role="img" aria-label="Ready" />
      {luaName !== chosen.name && (
        <code className="clipped" title={`Its name in Lua: ${luaName}`}>
          {luaName}
        </code>
      )}
      <span>
        {plural(tools.length, 'tool')}
        {allowedTools && ' allowed'}
        {tokens !== null && ` · ${plural(tokens, 'token')}`}
      </span>
    </p>
  )
}

const drop = (name: string) => changeSetup(rpc.call('gatewaySetup.drop', { name }))

export function ServerList({ setup, hosted }: { setup: GatewaySetup; hosted: HostedServer[] }) {
  const [doomed, setDoomed] = useState<string>()
  const toggle = ({ found, chosen, server }: Row) => {
    if (!found) setDoomed(server.name)
    else if (chosen) attempt(drop(chosen.name))
    else attempt(changeSetup(rpc.call('gatewaySetup.choose', { id: found.id })))
  }
  const rows = rowsOf(setup)
  if (rows.length === 0) return <p className="faint">None found.</p>
  return (
    <>
      <ul aria-label="Servers">
        {rows.map((row) => {
          const { key, server, found, chosen } = row
          const running = chosen && hosted.find(({ name }) => name === chosen.name)
          return (
            <SwitchRow
              key={key}
              name={server.name}
              label={`Put ${server.name} behind the gateway`}
              on={chosen !== undefined}
              isLocked={!setup.isEditable}
              obstacle={chosen ? null : found?.obstacle}
              end={
                <>
                  {running?.state === 'failed' && <IconButton action={retry(server.name)} />}
                  {chosen && <IconButton action={chooseTools(chosen.name)} />}
                </>
              }
              onChange={() => toggle(row)}
            >
              <Origin server={server} found={found} />
              {chosen && <Standing chosen={chosen} hosted={running} />}
            </SwitchRow>
          )
        })}
      </ul>
      {doomed !== undefined && (
        <ConfirmDelete what="server" onDelete={() => drop(doomed)} onClose={() => setDoomed(undefined)}>
          Only gateway.json has <strong>{doomed}</strong> in this form, so it cannot be turned on again from
          here.
        </ConfirmDelete>
      )}
    </>
  )
}
