import { CircleX } from 'lucide-react'
import { useShallow } from 'zustand/shallow'
import { plural } from '../../shared/format.ts'
import type { Route } from '../../shared/routes.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { CopyButton } from '../components/copy-button.tsx'
import { Disclosure } from '../components/disclosure.tsx'
import { Facts } from '../components/facts.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { openSwitch } from '../outgoing/actions.ts'
import { SignIn } from '../sign-in/sign-in.tsx'
import { useSessions } from '../state/sessions.ts'
import { actionsOn } from './actions.ts'

function ClientConfig({ config: { name, transport }, url }: Route) {
  const text = JSON.stringify({ mcpServers: { [name]: { type: transport, url } } }, null, 2)
  return (
    <Disclosure title="Client config">
      <div className="snippet">
        <pre className="grow">{text}</pre>
        <CopyButton label="Copy the client config" text={text} />
      </div>
    </Disclosure>
  )
}

/** A command runs only when a client comes, so its sessions are what tells that it cannot. */
const useTraffic = (name: string) =>
  useSessions(
    useShallow(({ sessions }) => {
      const own = [...(sessions?.values() ?? [])].filter((session) => session.name === name)
      const ending = own.toSorted((a, b) => b.startedAt - a.startedAt)[0]?.ending
      return {
        calls: own.reduce((sum, session) => sum + session.calls, 0),
        failure: ending?.reason === 'spawn-failed' ? ending.message.replace(/ PATH searched.*/s, '') : null,
      }
    }),
  )

export function RouteCard({ route }: { route: Route }) {
  const { config, state, url, target, problem } = route
  const { name, server } = config
  const { toggle, traffic, edit, remove } = actionsOn(route)
  const { calls, failure } = useTraffic(name)
  const isRemote = server.kind === 'remote'
  const hasOwnCredential =
    isRemote && Object.keys(server.headers).some((header) => /^authorization$/i.test(header))
  const signIn = hasOwnCredential ? (
    'With its Authorization header'
  ) : (
    <SignIn owner={{ route: name }} sessionName={name} />
  )
  return (
    <li className="card route" aria-label={name}>
      <div className="bar">
        {state === 'failed' ? (
          <CircleX className="toned" data-tone="error" />
        ) : (
          <span className="dot" data-live={state === 'running' || undefined} />
        )}
        <h2 className="clipped" title={name}>
          {name}
        </h2>
        <span className="soft">{state === 'failed' ? 'could not start' : state}</span>
        <span className="grow" />
        {calls > 0 && <span className="faint">{plural(calls, 'call')}</span>}
        <IconButton action={traffic} />
        {!isRemote && <IconButton action={openSwitch(name)} />}
        <IconButton action={edit} />
        <IconButton action={remove} />
        <ActionButton action={toggle} />
      </div>
      {problem && (
        <Banner tone="error" control={<ActionButton action={{ ...edit, label: 'Edit the route' }} />}>
          {problem}
        </Banner>
      )}
      {failure && !isRemote && <Banner tone="warning">The last client got no server. {failure}</Banner>}
      <div className="padded">
        <Facts
          facts={{
            'Local URL': url && (
              <span className="route-url">
                <span className={`mono ${state === 'running' ? 'strong' : 'faint'}`}>{url}</span>
                <CopyButton label="Copy the local URL" text={url} />
              </span>
            ),
            [isRemote ? 'Upstream' : 'Command']: (
              <>
                <span className="mono soft">{target}</span>{' '}
                {isRemote && server.insecure && <span className="tag">certificate not verified</span>}
              </>
            ),
            'Sign-in': isRemote ? signIn : null,
          }}
        />
        {url && <ClientConfig {...route} />}
      </div>
    </li>
  )
}
