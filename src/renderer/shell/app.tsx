import { useEffect } from 'react'
import { WaitingBar } from '../approvals/waiting-bar.tsx'
import { ErrorBoundary } from '../components/error-boundary.tsx'
import { ConnectDialogs } from '../connect/dialogs.tsx'
import { NewServersNotice } from '../connect/new-servers.tsx'
import { useNavigation } from '../state/navigation.ts'
import { runShortcut } from './actions.ts'
import { ConnectionGate } from './connection-gate.tsx'
import { Notices, Toaster } from './notices.tsx'
import { Palette } from './palette.tsx'
import { Rail } from './rail.tsx'
import { SCREENS } from './screens.ts'
import './shell.css'
import { ShortcutsDialog } from './shortcuts-dialog.tsx'

export function App() {
  const { screen, overlay } = useNavigation()
  const { View, title } = SCREENS[screen]

  useEffect(() => {
    addEventListener('keydown', runShortcut)
    return () => removeEventListener('keydown', runShortcut)
  }, [])

  return (
    <ErrorBoundary>
      <div className="app">
        <Rail />
        <main className="stack grow" aria-label={title}>
          <ConnectionGate>
            <Notices />
            <NewServersNotice />
            <div className="fill">
              <ErrorBoundary key={screen}>
                <View />
              </ErrorBoundary>
            </div>
            <WaitingBar />
          </ConnectionGate>
        </main>
      </div>
      <ConnectDialogs />
      {overlay === 'palette' && <Palette />}
      {overlay === 'shortcuts' && <ShortcutsDialog />}
      <Toaster />
    </ErrorBoundary>
  )
}
