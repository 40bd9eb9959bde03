import { useEffect, useState } from 'react'
import type { CommandLineTool, LoginItem } from '../../shared/desktop.ts'
import { rpc } from '../api/connection.ts'
import { attempt } from '../state/toast.ts'
import { loadTool, setTool, useTool } from './actions.ts'
import { Setting, SwitchSetting } from './setting.tsx'

const Caveat = ({ text }: { text: string }) => (
  <div className="toned" data-tone="warning">
    {text}
  </div>
)

export function StartAtLogin() {
  const [item, setItem] = useState<LoginItem>()
  useEffect(() => attempt(rpc.call('desktop.loginItem', {}).then(setItem)), [])
  return (
    <SwitchSetting
      title="Start at login"
      note={
        item?.problem ? (
          <Caveat text={item.problem} />
        ) : (
          'Starts in the tray with no window, so routes and notifications are ready.'
        )
      }
      on={item?.isOn ?? false}
      set={(on) => rpc.call('desktop.setLoginItem', { on }).then(setItem)}
    />
  )
}

function ToolNote({ tool: { file, folder, state, isOnPath, shadowedBy } }: { tool: CommandLineTool }) {
  const path = <span className="mono">{file}</span>
  if (state === 'taken')
    return <>{path} is not this app's, and is left alone. Remove it to install this one.</>
  if (state === 'absent') return <>Adds {path}, to use Sluice from a terminal.</>
  return (
    <>
      Installed as {path}
      {isOnPath ? ', in a folder on your PATH.' : '.'}
      {!isOnPath && <Caveat text={`${folder} is not on your PATH. Add it there, and open a new terminal.`} />}
      {shadowedBy && (
        <Caveat text={`${shadowedBy} comes earlier on your PATH, so a terminal runs that one.`} />
      )}
    </>
  )
}

export function ToolSetting() {
  const { tool } = useTool()
  useEffect(loadTool, [])
  const isInstalled = tool?.state === 'installed'
  return (
    <Setting
      title="Command-line tool"
      note={tool ? <ToolNote tool={tool} /> : 'Asking your shell for its PATH…'}
    >
      <button
        type="button"
        className="button"
        disabled={!tool}
        onClick={() => attempt(setTool(!isInstalled))}
      >
        {isInstalled ? 'Remove' : 'Install'}
      </button>
    </Setting>
  )
}
