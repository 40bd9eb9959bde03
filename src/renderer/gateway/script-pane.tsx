import { lazy, Suspense, useMemo } from 'react'
import { Panel } from 'react-resizable-panels'
import type { HostedServer } from '../../shared/gateway.ts'
import { IconButton } from '../components/icon-button.tsx'
import { Keys } from '../components/keys.tsx'
import { Loading } from '../components/placeholder.tsx'
import { Split, SplitHandle } from '../components/split.tsx'
import { scriptActions } from './actions.ts'
import { RunPane } from './run-pane.tsx'
import { isRunning, runScript, useScript } from './script.ts'
import { starterFor } from './starter.ts'

const LuaEditor = lazy(() => import('./lua-editor.tsx'))

const PANELS = ['script', 'result']

export function ScriptPane({ servers }: { servers: HostedServer[] }) {
  const { draft, run } = useScript()
  const starter = useMemo(() => starterFor(servers), [servers])
  const text = draft ?? starter
  // After an edit the line may be another.
  const fault = run?.script === text && run.ending?.kind === 'error' ? run.ending.fault : undefined
  const action = isRunning(run) ? scriptActions.stop : scriptActions.run
  return (
    <div className="fill">
      <Split id="gateway" orientation="vertical" panelIds={PANELS}>
        <Panel id="script" minSize={110} defaultSize="45%">
          <section className="stack" aria-label="Try a script">
            <div className="bar gateway-bar">
              <h2>Try a script</h2>
              <span className="clipped grow small faint">It runs real tools, under your policies.</span>
              {draft !== null && <IconButton action={scriptActions.reset} />}
              <Keys keys={action.key} />
              <button type="button" className="button" aria-label={action.label} onClick={action.run}>
                <action.icon />
                {isRunning(run) ? 'Stop' : 'Run'}
              </button>
            </div>
            <Suspense fallback={<Loading />}>
              <LuaEditor
                text={text}
                fault={fault}
                onChange={(typed) => useScript.setState({ draft: typed })}
                onRun={runScript}
              />
            </Suspense>
          </section>
        </Panel>
        <SplitHandle label="Resize the script" />
        <Panel id="result" minSize={90}>
          <RunPane run={run} text={text} />
        </Panel>
      </Split>
    </div>
  )
}
