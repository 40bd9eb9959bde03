import { CircleX, LoaderCircle } from 'lucide-react'
import type { GatewaySetup } from '../../shared/gateway-setup.ts'
import type { GatewayStatus } from '../../shared/gateway.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { CopyButton } from '../components/copy-button.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { hostActions } from './actions.ts'

interface Props {
  setup: GatewaySetup
  status: GatewayStatus
}

const STATES = {
  stopped: 'Stopped',
  starting: 'Starting',
  running: 'Running',
  stopping: 'Stopping',
  failed: 'Failed',
}

function Light({ state }: Pick<GatewayStatus, 'state'>) {
  if (state === 'failed') return <CircleX className="toned" data-tone="error" />
  if (state === 'starting' || state === 'stopping') return <LoaderCircle className="spinning" />
  return <span className="dot" data-live={state === 'running' || undefined} />
}

export function HostBar({ setup, status: { state, url } }: Props) {
  const isUp = state === 'running' || state === 'starting'
  const { label, icon: Icon, run } = isUp ? hostActions.stop : hostActions.start
  return (
    <div className="bar" role="group" aria-label="Hosting">
      <Light state={state} />
      <strong role="status">{STATES[state]}</strong>
      {url && <span className="mono soft clipped">{url}</span>}
      {url && <CopyButton label="Copy the gateway's URL" text={url} />}
      <span className="grow" />
      {setup.isEditable && <IconButton action={hostActions.options} />}
      <button
        type="button"
        className={isUp ? 'button' : 'button primary'}
        aria-label={label}
        disabled={!isUp && (setup.servers.length === 0 || setup.problems.length > 0)}
        onClick={run}
      >
        <Icon />
        {isUp ? 'Stop' : 'Start'}
      </button>
    </div>
  )
}

function Mistakes({ file, problems }: GatewaySetup) {
  return (
    <Banner tone="error" control={<CopyButton label="Copy the path of the file" text={file} />}>
      <strong>Fix the gateway's file before its next start.</strong> <span className="mono soft">{file}</span>
      <ul className="remarks">
        {problems.map(({ path, message, line }, index) => (
          <li key={index}>
            {line !== null && <span className="soft">Line {line}: </span>}
            {path && <code>{path}</code>} {message}
          </li>
        ))}
      </ul>
    </Banner>
  )
}

export function HostBanners({ setup, status: { state, problem, isOutdated } }: Props) {
  const isBroken = setup.problems.length > 0
  const isAboutPort = /\bport\b/i.test(problem ?? '')
  return (
    <div className="gateway-banners">
      {isBroken && <Mistakes {...setup} />}
      {problem && !isBroken && (
        <Banner
          tone="error"
          control={
            <ActionButton
              action={
                isAboutPort
                  ? { ...hostActions.options, label: 'Change the port' }
                  : { ...hostActions.restart, label: 'Start again' }
              }
            />
          }
        >
          <p className="as-written">{problem}</p>
        </Banner>
      )}
      {state === 'running' && isOutdated && !isBroken && setup.servers.length > 0 && (
        <Banner tone="info" control={<ActionButton action={{ ...hostActions.restart, label: 'Restart' }} />}>
          <strong>The setup has changed.</strong> Restart the gateway to use it. That ends the sessions at its
          URL.
        </Banner>
      )}
      {setup.warnings.map((warning) => (
        <Banner key={warning} tone="warning">
          {warning}
        </Banner>
      ))}
    </div>
  )
}
