import { Search } from 'lucide-react'
import { useCallback, useState } from 'react'
import type { ChosenServer } from '../../shared/gateway-setup.ts'
import type { ToolInfo } from '../../shared/policies.ts'
import { rpc } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { LongList } from '../components/gradual.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Awaited } from '../components/placeholder.tsx'
import { Refusal } from '../components/refusal.tsx'
import { useRequest } from '../components/use-request.ts'
import { changeSetup, showDialog } from './state.ts'

const close = () => showDialog(null)

function Picker({ server: { name, allowedTools }, known }: { server: ChosenServer; known: ToolInfo[] }) {
  const [allowed, setAllowed] = useState(allowedTools && new Set(allowedTools))
  const [search, setSearch] = useState('')
  const { isBusy, error, send } = useRequest()
  const unlisted = (allowedTools ?? []).filter((tool) => !known.some((each) => each.name === tool))
  const tools = [
    ...known,
    ...unlisted.map((tool) => ({ name: tool, description: 'Not seen on this server', readOnly: false })),
  ]
  const found = tools.filter((tool) =>
    `${tool.name} ${tool.description}`.toLowerCase().includes(search.toLowerCase()),
  )
  const namesOf = (some: typeof tools) => new Set(some.map((tool) => tool.name))
  const toggle = (tool: string) => {
    const next = new Set(allowed ?? namesOf(tools))
    if (!next.delete(tool)) next.add(tool)
    setAllowed(next)
  }
  const save = () =>
    changeSetup(rpc.call('gatewaySetup.allowTools', { name, allowedTools: allowed && [...allowed] }))
  const presets = {
    All: null,
    'Read-only': namesOf(tools.filter(({ readOnly }) => readOnly)),
    None: namesOf([]),
  }

  if (tools.length === 0 && allowedTools === null)
    return (
      <>
        <p className="soft">
          Sluice has not seen this server's tools yet. Start the gateway, and they will be here.
        </p>
        <ModalButtons dismiss="Close" />
      </>
    )
  return (
    <>
      <div className="line tool-search">
        <label className="field grow">
          <Search className="faint" />
          <input
            aria-label="Search the tools"
            placeholder="Search"
            spellCheck={false}
            value={search}
            onChange={({ target }) => setSearch(target.value)}
          />
        </label>
        {Object.entries(presets).map(([label, preset]) => (
          <button key={label} type="button" className="button quiet" onClick={() => setAllowed(preset)}>
            {label}
          </button>
        ))}
      </div>
      <div className="card tool-choices" role="group" aria-label="Tools">
        <LongList count={found.length} itemAt={(index) => found[index]}>
          {(tool) =>
            tool && (
              <label key={tool.name} className="check" title={tool.name}>
                <input
                  type="checkbox"
                  aria-label={tool.name}
                  checked={allowed?.has(tool.name) ?? true}
                  onChange={() => toggle(tool.name)}
                />
                <span className="clipped grow">
                  <span className="strong">{tool.name}</span>{' '}
                  <span className="faint">{tool.description?.slice(0, 200)}</span>
                </span>
                {tool.readOnly && <span className="tag">read-only</span>}
              </label>
            )
          }
        </LongList>
        {found.length === 0 && <p className="faint">No tools match this search.</p>}
      </div>
      <Refusal error={error} />
      <ModalButtons
        dismiss="Cancel"
        note={
          <span className="soft" role="status">
            {allowed
              ? `${allowed.size} of ${tools.length}, and none that it adds later`
              : `All ${tools.length}, and any that it adds later`}
          </span>
        }
      >
        <button type="button" className="button primary" onClick={() => !isBusy && send(save().then(close))}>
          Save
        </button>
      </ModalButtons>
    </>
  )
}

export function ToolsDialog({ server }: { server: ChosenServer }) {
  const { name } = server
  // From the recording, since the gateway itself lists only the tools that are allowed now.
  const { data, error, reload } = useRemote(
    useCallback(() => rpc.call('tools.list', { server: name }), [name]),
    (batch) => batch.calls.some((call) => call.server === name && call.method === 'tools/list'),
  )
  return (
    <Modal title={`Allowed tools of ${name}`} form onDismiss={close}>
      {data ? (
        <Picker server={server} known={data} />
      ) : (
        <Awaited what="the tools" error={error} reload={reload} />
      )}
    </Modal>
  )
}
