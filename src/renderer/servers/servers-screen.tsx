import { Server } from 'lucide-react'
import { useEffect } from 'react'
import { plural } from '../../shared/format.ts'
import type { ServerRow } from '../../shared/servers.ts'
import { ActionButton } from '../components/action-button.tsx'
import { PickList } from '../components/pick-list.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { ListScreen, EmptyScreen } from '../components/screen.tsx'
import { connectClient } from '../connect/actions.ts'
import { Marked } from './marked.tsx'
import { ServerPane } from './server-pane.tsx'
import './servers.css'
import { chooseServer, refreshServers, useServers, watchCatalogues } from './state.ts'

function ServerLine({ server: { name, isLive, tools, changes, problem } }: { server: ServerRow }) {
  const state = problem
    ? 'unchecked'
    : changes > 0
      ? plural(changes, 'change')
      : tools !== null && plural(tools, 'tool')
  return (
    <div className="line server-line" data-tone={problem ? 'error' : changes > 0 ? 'warning' : undefined}>
      <span
        className="dot"
        data-live={isLive || undefined}
        role="img"
        aria-label={isLive ? 'Running' : 'Not running'}
      />
      <span className="clipped grow">
        <Marked text={name} />
      </span>
      <span className="small">{state}</span>
    </div>
  )
}

export function ServersScreen() {
  const { servers, error, name, detail, detailError } = useServers()
  const server = servers?.find((each) => each.name === name)
  useEffect(watchCatalogues, [])

  if (!servers) return <Awaited what="the servers" error={error} reload={refreshServers} />
  if (servers.length === 0)
    return (
      <EmptyScreen title="Servers">
        <Placeholder icon={Server} title="No servers yet">
          <p>
            Once a client talks to a server through Sluice, this shows what the server offers, what that costs
            in tokens, and what has changed.
          </p>
          <ActionButton look="primary" action={connectClient} />
        </Placeholder>
      </EmptyScreen>
    )
  return (
    <ListScreen
      title="Servers"
      className="servers"
      list={
        <PickList
          label="Servers"
          items={servers}
          selected={server}
          keyOf={(each) => each.name}
          headingOf={() => ''}
          onSelect={(each) => chooseServer(each.name)}
        >
          {(each) => <ServerLine server={each} />}
        </PickList>
      }
    >
      {server && detail && error === undefined ? (
        <ServerPane key={server.name + detail.source} server={server} detail={detail} />
      ) : (
        <Awaited what="the catalogue" error={error ?? detailError} reload={refreshServers} />
      )}
    </ListScreen>
  )
}
