import { useEffect } from 'react'
import { WaitingBar } from '../approvals/waiting-bar.tsx'
import { ErrorBoundary } from '../components/error-boundary.tsx'
import { ConnectDialogs } from '../connect/dialogs.tsx'
import { NewServersNotice } from '../connect/new-servers.tsx'
import { ReplayQuestion } from '../replay/consent-dialog.tsx'
import { CompareDialog } from '../diff/compare-dialog.tsx'
import { OutgoingDialog } from '../outgoing/switch-dialog.tsx'
import { OverrideDialog } from '../overrides/override-dialog.tsx'
import { Sharing } from '../share/sharing.tsx'
import { useNavigation } from '../state/navigation.ts'
import { runShortcut } from './actions.ts'
import { ConnectionGate } from './connection-gate.tsx'
import { syncMenuBar } from './menu-bar.ts'
import { Notices, Toaster } from './notices.tsx'
import { Palette } from './palette.tsx'
import { Rail } from './rail.tsx'
import { SCREENS } from './screens.ts'
import './shell.css'
import { ShortcutsDialog } from './shortcuts-dialog.tsx'
import { StoreGate } from './store-gate.tsx'

export function App() {
  const { screen, overlay } = useNavigation()
  const { View, title } = SCREENS[screen]

  useEffect(() => {
    addEventListener('keydown', runShortcut)
    return () => removeEventListener('keydown', runShortcut)
  }, [])
  useEffect(syncMenuBar, [])

  return (
    <ErrorBoundary>
      <div className="app">
        <Rail />
        <main className="stack grow" aria-label={title}>
          <ConnectionGate>
            <Notices />
            <NewServersNotice />
            <StoreGate>
              <ErrorBoundary key={screen}>
                <View />
              </ErrorBoundary>
            </StoreGate>
            <WaitingBar />
          </ConnectionGate>
        </main>
      </div>
      <Sharing />
      <ConnectDialogs />
      <OverrideDialog />
      <OutgoingDialog />
      <ReplayQuestion />
      <CompareDialog />
      {overlay === 'palette' && <Palette />}
      {overlay === 'shortcuts' && <ShortcutsDialog />}
      <Toaster />
    </ErrorBoundary>
  )
}
