import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'
import type { Route, RouteConfig } from '../../shared/routes.ts'
import { isConnected, onEpoch, rpc } from '../api/connection.ts'
import type { ServerKind } from './draft.ts'

export const useRoutes = create<{
  /** Null until the first list arrives. */
  routes: Route[] | null
  error: string | undefined
  /** With no config, the route is new. */
  editing: { kind: ServerKind; config?: RouteConfig } | null
  /** A route's name. */
  deleting: string | null
}>(() => ({ routes: null, error: undefined, editing: null, deleting: null }))

const show = (routes: Route[]) => useRoutes.setState({ routes, error: undefined })

export function loadRoutes(): void {
  rpc.call('routes.list', {}).then(show, (error: unknown) => {
    if (isConnected()) useRoutes.setState({ routes: null, error: messageOf(error) })
  })
}

export function syncRoutes(): void {
  onEpoch(loadRoutes)
  rpc.listen((message) => {
    if (message.event === 'routes') show(message.data)
  })
}
