import { RotateCw, X } from 'lucide-react'
import { useCallback, useState, type SyntheticEvent } from 'react'
import { plural } from '../../shared/format.ts'
import type { SessionRow } from '../../shared/model.ts'
import type { OutgoingSwitch } from '../../shared/outgoing/api.ts'
import { readSpec, targetOf } from '../../shared/outgoing/protocols.ts'
import { rpc } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { Banner } from '../components/banner.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Awaited } from '../components/placeholder.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Switch } from '../components/switch.tsx'
import { useRequest } from '../components/use-request.ts'
import { useSessions } from '../state/sessions.ts'
import { restartServer } from '../traffic/actions.ts'
import './outgoing.css'
import { useOutgoing } from './state.ts'
import { PROTOCOL_NAMES } from './wording.ts'

const close = () => useOutgoing.setState({ server: null })

function Port({ spec, onRemove }: { spec: string; onRemove: () => void }) {
  const service = readSpec(spec)
  return (
    <li className="line">
      <span className="mono">{spec}</span>
      <span className="clipped grow small faint">
        {'problem' in service
          ? service.problem
          : `Port ${service.listenPort} leads to ${PROTOCOL_NAMES[service.protocol]} at ${targetOf(service)}`}
      </span>
      <IconButton action={{ label: `Remove ${spec}`, icon: X, run: onRemove }} />
    </li>
  )
}

/** Whether a restart would change nothing. */
function follows({ capture }: SessionRow, { enabled, tcp }: OutgoingSwitch): boolean {
  if (!enabled) return !capture || capture.byFlag
  if (!capture) return false
  return (
    tcp.every((spec) => capture.tcp.includes(spec)) && (capture.byFlag || capture.tcp.length === tcp.length)
  )
}

function Effect({ server, chosen }: { server: string; chosen: OutgoingSwitch }) {
  const sessions = useSessions((state) => state.sessions)
  const { isBusy, error, send } = useRequest()
  const running = [...(sessions?.values() ?? [])].filter(
    (session) => session.name === server && session.ending === null && !session.imported,
  )
  const problems = new Set(running.flatMap(({ capture }) => capture?.problem ?? []))
  const behind = running.filter((session) => !follows(session, chosen) || session.capture?.problem)
  const restartable = behind.filter(({ transport }) => transport === 'stdio')
  const restart = restartable.length > 0 && (
    <button
      type="button"
      className="button"
      disabled={isBusy}
      onClick={() => send(Promise.all(restartable.map(({ id }) => restartServer(id))))}
    >
      <RotateCw />
      Restart {restartable.length > 1 ? plural(restartable.length, 'server') : 'the server'}
    </button>
  )
  return (
    <>
      {[...problems].map((problem) => (
        <Banner key={problem} tone="error">
          {problem}
        </Banner>
      ))}
      {behind.length > 0 ? (
        <Banner tone="warning" control={restart}>
          This takes effect when the server next starts.
          {restart
            ? ' A restart fails the calls that are open.'
            : ' Clients that are connected keep the server that they have.'}
        </Banner>
      ) : (
        <Banner tone="info">
          {running.length === 0
            ? 'The server is not running. This takes effect when it next starts.'
            : running.some(({ capture }) => capture?.byFlag)
              ? 'Its command has --outgoing, so its calls are recorded whatever this switch says.'
              : `The running server's calls are ${chosen.enabled ? '' : 'not '}being recorded.`}
        </Banner>
      )}
      <Refusal error={error} />
    </>
  )
}

function Form({ server, stored }: { server: string; stored: OutgoingSwitch }) {
  const [chosen, setChosen] = useState(stored)
  const [typed, setTyped] = useState('')
  const { error, send } = useRequest()
  const { enabled, tcp } = chosen
  const change = async (part: Partial<OutgoingSwitch>) =>
    setChosen(await rpc.call('outgoing.set', { server, ...chosen, ...part }))
  const add = (event: SyntheticEvent) => {
    event.preventDefault()
    send(change({ tcp: [...tcp, typed.trim()] }).then(() => setTyped('')))
  }
  return (
    <div className="blocks outgoing-switch">
      <label className="line strong">
        <Switch label="Record outgoing calls" on={enabled} onChange={(on) => send(change({ enabled: on }))} />
        Record outgoing calls
      </label>
      <p className="soft">
        The server's HTTP, HTTPS and gRPC requests appear under the tool call that caused them. It is given a
        local proxy through its environment, and no system setting changes.
      </p>
      <h3>Databases</h3>
      <p className="soft">
        Add a port for each as <code>PROTOCOL:LISTEN_PORT:HOST:PORT</code>, with redis, postgres or mysql, and
        point the server at that port on 127.0.0.1. While the switch is off the port is closed.
      </p>
      {tcp.length > 0 && (
        <ul className="card" aria-label="Database ports">
          {tcp.map((spec, index) => (
            <Port key={spec} spec={spec} onRemove={() => send(change({ tcp: tcp.toSpliced(index, 1) }))} />
          ))}
        </ul>
      )}
      <form className="line" onSubmit={add}>
        <label className="field grow mono">
          <input
            aria-label="Database port"
            placeholder="postgres:15432:localhost:5432"
            autoComplete="off"
            spellCheck={false}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
        <button type="submit" className="button" disabled={typed.trim() === ''}>
          Add
        </button>
      </form>
      <Refusal error={error} />
      <Effect server={server} chosen={chosen} />
    </div>
  )
}

function Dialog({ server }: { server: string }) {
  const { data, error, reload } = useRemote(
    useCallback(() => rpc.call('outgoing.get', { server }), [server]),
    () => false,
  )
  return (
    <Modal title={`Outgoing calls of ${server}`} form onDismiss={close}>
      {data ? (
        <Form server={server} stored={data} />
      ) : (
        <Awaited what="the switch" error={error} reload={reload} />
      )}
      <ModalButtons dismiss="Close" />
    </Modal>
  )
}

export function OutgoingDialog() {
  const server = useOutgoing((state) => state.server)
  return server !== null && <Dialog key={server} server={server} />
}
