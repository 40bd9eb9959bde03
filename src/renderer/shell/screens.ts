import {
  Activity,
  Drama,
  Hand,
  Merge,
  Plug,
  Repeat2,
  Server,
  Settings,
  Shield,
  Stethoscope,
  Waypoints,
  type LucideIcon,
} from 'lucide-react'
import type { ComponentType } from 'react'
import { approvalActions } from '../approvals/actions.ts'
import { ApprovalsScreen } from '../approvals/approvals-screen.tsx'
import { connectActions } from '../connect/actions.ts'
import { ConnectScreen } from '../connect/connect-screen.tsx'
import { gatewayActions } from '../gateway/actions.ts'
import { GatewayScreen } from '../gateway/gateway-screen.tsx'
import { mockActions } from '../mocks/actions.ts'
import { MocksScreen } from '../mocks/mocks-screen.tsx'
import { policyActions } from '../policies/actions.ts'
import { PoliciesScreen } from '../policies/policies-screen.tsx'
import { problemScreenActions } from '../problems/actions.ts'
import { ProblemsScreen } from '../problems/problems-screen.tsx'
import { replayScreenActions } from '../replay/actions.ts'
import { ReplayScreen } from '../replay/replay-screen.tsx'
import { routeActions } from '../routes/actions.ts'
import { RoutesScreen } from '../routes/routes-screen.tsx'
import { serverActions } from '../servers/actions.ts'
import { ServersScreen } from '../servers/servers-screen.tsx'
import { SettingsScreen } from '../settings/settings-screen.tsx'
import { SHORTCUTS, type ActionGroup } from '../state/actions.ts'
import type { ScreenId } from '../state/navigation.ts'
import { trafficActions } from '../traffic/actions.ts'
import { TrafficScreen } from '../traffic/traffic-screen.tsx'

interface Screen {
  title: string
  icon: LucideIcon
  key?: string
  View: ComponentType
  /** What can be done on the screen as it stands. */
  actions?: () => ActionGroup[]
}

/** In the order of the rail. */
export const SCREENS: Record<ScreenId, Screen> = {
  traffic: { title: 'Traffic', icon: Activity, View: TrafficScreen, actions: trafficActions },
  problems: {
    title: 'Problems',
    icon: Stethoscope,
    key: SHORTCUTS.problems.key,
    View: ProblemsScreen,
    actions: problemScreenActions,
  },
  servers: { title: 'Servers', icon: Server, View: ServersScreen, actions: serverActions },
  replay: { title: 'Replays', icon: Repeat2, View: ReplayScreen, actions: replayScreenActions },
  approvals: { title: 'Approvals', icon: Hand, View: ApprovalsScreen, actions: approvalActions },
  policies: { title: 'Policies', icon: Shield, View: PoliciesScreen, actions: policyActions },
  mocks: { title: 'Mocks', icon: Drama, View: MocksScreen, actions: mockActions },
  routes: { title: 'Routes', icon: Waypoints, View: RoutesScreen, actions: routeActions },
  gateway: { title: 'Gateway', icon: Merge, View: GatewayScreen, actions: gatewayActions },
  connect: { title: 'Connect', icon: Plug, View: ConnectScreen, actions: connectActions },
  settings: { title: 'Settings', icon: Settings, key: SHORTCUTS.settings.key, View: SettingsScreen },
}

export const SCREEN_IDS = Object.keys(SCREENS) as ScreenId[]
