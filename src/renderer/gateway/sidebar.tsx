import type { GatewaySetup } from '../../shared/gateway-setup.ts'
import type { HostedServer } from '../../shared/gateway.ts'
import { ActionButton } from '../components/action-button.tsx'
import { hostActions, switchClient } from './actions.ts'
import { ServerList } from './server-list.tsx'
import { SwitchRow } from './switch-row.tsx'

export function Sidebar({ setup, hosted }: { setup: GatewaySetup; hosted: HostedServer[] }) {
  const { servers, clients } = setup
  return (
    <div className="scroller gateway-setup">
      <h2 className="caption">
        Servers behind it {servers.length > 0 && <span className="faint">· {servers.length} chosen</span>}
      </h2>
      <ServerList setup={setup} hosted={hosted} />
      <h2 className="caption">Clients that use it</h2>
      <ul aria-label="Clients">
        {clients.map((client) => (
          <SwitchRow
            key={client.id}
            name={client.title}
            label={`Connect ${client.title} to the gateway`}
            on={client.connected}
            obstacle={client.obstacle}
            onChange={switchClient(client).run}
          >
            {client.connected &&
              client.remarks.map((remark) => (
                <p key={remark} className="small soft">
                  {remark}
                </p>
              ))}
          </SwitchRow>
        ))}
      </ul>
      <ActionButton look="quiet" action={hostActions.snippet} />
    </div>
  )
}
