import { KeyRound, Unplug } from 'lucide-react'
import type { ReactNode } from 'react'
import { openSocket, useConnection } from '../api/connection.ts'
import { Banner } from '../components/banner.tsx'
import { Loading, Placeholder } from '../components/placeholder.tsx'

const advice = (
  <>
    Run <code>sluice ui</code> and open the address that it prints.
  </>
)

const retry = (
  <button type="button" className="button" onClick={openSocket}>
    Retry now
  </button>
)

/** Shows its children once the service has been reached, and keeps them if the connection drops. */
export function ConnectionGate({ children }: { children: ReactNode }) {
  const { status, epoch } = useConnection()
  if (status === 'connecting') return <Loading />
  if (status === 'no-token')
    return (
      <Placeholder icon={KeyRound} title="This address lacks its access token">
        <p>{advice}</p>
      </Placeholder>
    )
  if (epoch === 0)
    return (
      <Placeholder icon={Unplug} title="Cannot reach Sluice">
        <p>It has stopped, or the token in this browser is out of date. {advice}</p>
        {retry}
      </Placeholder>
    )
  return (
    <>
      {status === 'disconnected' && (
        <Banner tone="error" icon={Unplug} control={retry}>
          <strong>Disconnected from Sluice.</strong> Connected servers keep working and are still recorded.{' '}
          {advice}
        </Banner>
      )}
      {children}
    </>
  )
}
