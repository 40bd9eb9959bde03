import './styles/tokens.css'
import './styles/base.css'
import './styles/controls.css'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { connect } from './api/connection.ts'
import { syncAlerts } from './approvals/alerts.ts'
import { syncHolds } from './approvals/state.ts'
import { syncClients } from './connect/state.ts'
import { syncGateway } from './gateway/state.ts'
import { syncIntercept } from './intercept/state.ts'
import { syncOverrides } from './overrides/state.ts'
import { useMocks } from './mocks/state.ts'
import { usePolicies } from './policies/state.ts'
import { syncProblems } from './problems/state.ts'
import { syncOpenCalls } from './replay/open-calls.ts'
import { syncReplays } from './replay/players.ts'
import { syncRoutes } from './routes/state.ts'
import { syncServers } from './servers/state.ts'
import { App } from './shell/app.tsx'
import { syncSignIns } from './sign-in/state.ts'
import { syncService } from './state/service.ts'
import { syncSessions } from './state/sessions.ts'
import { syncTheme } from './state/theme.ts'
import { guardUnsaved } from './state/unsaved.ts'
import { guardUnsavedNotes } from './traffic/annotations.ts'
import { syncSavedFilters } from './traffic/filter/saved.ts'
import { syncCallList } from './traffic/table/call-list.ts'
import { syncView } from './traffic/view.ts'

// Everything listens before the first snapshot is asked for, so no change falls between the two.
// Requests go out in this order, so the table's come early.
syncTheme()
syncService()
syncSessions()
syncView()
syncCallList()
syncProblems()
syncSavedFilters()
syncServers()
syncRoutes()
syncClients()
syncGateway()
syncSignIns()
syncHolds()
syncAlerts()
syncIntercept()
syncOverrides()
syncReplays()
syncOpenCalls()
connect()
guardUnsaved(usePolicies, useMocks)
guardUnsavedNotes()

const root = document.getElementById('root')
if (root)
  createRoot(root).render(
    <StrictMode>
      <App />
    </StrictMode>,
  )
