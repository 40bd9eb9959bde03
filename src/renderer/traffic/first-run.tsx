import { LoaderCircle, Play } from 'lucide-react'
import { useState } from 'react'
import logo from '../../../resources/icon.svg'
import type { AppInfo } from '../../shared/api.ts'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { CopyButton } from '../components/copy-button.tsx'
import { addRemote } from '../routes/actions.ts'
import { useService } from '../state/service.ts'
import { attempt } from '../state/toast.ts'
import './first-run.css'

const EXAMPLE_COMMAND = ['npx', '-y', '@modelcontextprotocol/server-everything']

function configLine([command, ...args]: string[], env: Record<string, string> = {}): string {
  const members = [
    `"command": ${JSON.stringify(command)}`,
    `"args": [${args.map((arg) => JSON.stringify(arg)).join(', ')}]`,
  ]
  if (Object.keys(env).length > 0) members.push(`"env": ${JSON.stringify(env)}`)
  return members.join(', ')
}

function ConfigChange({ launcher }: Pick<AppInfo, 'launcher'>) {
  const wrapped = configLine([launcher, '--', ...EXAMPLE_COMMAND])
  return (
    <div className="card config-change">
      <div>
        <span className="caption">Before</span>
        <span className="mono soft">{configLine(EXAMPLE_COMMAND)}</span>
      </div>
      <div>
        <span className="caption">After</span>
        <span className="mono">{wrapped}</span>
        <CopyButton label="Copy the new line" text={wrapped} />
      </div>
    </div>
  )
}

export function FirstRun() {
  const launcher = useService(({ info }) => info?.launcher)
  const [starting, setStarting] = useState(false)

  const startDemo = () => {
    setStarting(true)
    attempt(rpc.call('demo.start', {}).finally(() => setStarting(false)))
  }

  return (
    <div className="scroller centred">
      <div className="page first-run">
        <img src={logo} alt="" width={56} height={56} />
        <h1>See what your MCP servers are doing</h1>
        <p className="lead">
          Sluice sits between a client and its servers and records every call, byte for byte. Nothing leaves
          this machine.
        </p>
        <div className="first-run-demo">
          <button type="button" className="button primary large" disabled={starting} onClick={startDemo}>
            {starting ? <LoaderCircle className="spinning" /> : <Play />}
            Start the demo
          </button>
          <span className="soft">
            A real client and small real servers, with slow, failing and image calls.
          </span>
        </div>
        <h2>Or watch a server of your own</h2>
        <p className="soft">
          In your client's MCP config, put Sluice in front of the server's command. Then restart the client.
        </p>
        {launcher && <ConfigChange launcher={launcher} />}
        <div className="first-run-routes">
          <div className="grow">
            <h2>Is the server remote?</h2>
            <p className="soft">
              A route gives it a local URL to paste into your client, and signs in for you.
            </p>
          </div>
          <ActionButton action={addRemote} />
        </div>
        <p className="first-run-waiting soft">
          <span className="dot" data-live /> Listening. The first call will appear here.
        </p>
      </div>
    </div>
  )
}
