import { Waypoints } from 'lucide-react'
import { useEffect } from 'react'
import type { Route } from '../../shared/routes.ts'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { ConfirmDelete } from '../components/confirm-delete.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { PageScreen } from '../components/screen.tsx'
import { addCommand, addRemote } from './actions.ts'
import { RouteCard } from './route-card.tsx'
import { RouteDialog } from './route-dialog.tsx'
import './routes.css'
import { loadRoutes, useRoutes } from './state.ts'

const addButtons = (
  <div className="button-row">
    <ActionButton action={addRemote} look="primary" />
    <ActionButton action={addCommand} />
  </div>
)

function RouteList({ routes }: { routes: Route[] }) {
  return (
    <PageScreen
      title="Routes"
      className="routes"
      intro="Give a client the local URL in place of the server. It works while Sluice is open."
      controls={routes.length > 0 && addButtons}
    >
      {routes.length === 0 ? (
        <div className="card">
          <Placeholder icon={Waypoints} title="No routes yet">
            <p>
              A route is a local URL in front of a remote server or a command. Every call to it is recorded.
              If the server asks for OAuth, Sluice signs in.
            </p>
            {addButtons}
          </Placeholder>
        </div>
      ) : (
        <ul aria-label="Routes">
          {routes.map((route) => (
            <RouteCard key={route.config.name} route={route} />
          ))}
        </ul>
      )}
    </PageScreen>
  )
}

export function RoutesScreen() {
  const { routes, error, editing, deleting } = useRoutes()
  // The file may have been edited since it was read.
  useEffect(loadRoutes, [])
  return (
    <>
      {routes ? (
        <RouteList routes={routes} />
      ) : (
        <Awaited what="the routes" error={error} reload={loadRoutes} />
      )}
      {editing && <RouteDialog {...editing} />}
      {deleting !== null && (
        <ConfirmDelete
          what="route"
          onDelete={() => rpc.call('routes.delete', { name: deleting })}
          onClose={() => useRoutes.setState({ deleting: null })}
        >
          The local URL of <strong>{deleting}</strong> will stop working, and its clients will be cut off. Its
          recorded traffic stays.
        </ConfirmDelete>
      )}
    </>
  )
}
