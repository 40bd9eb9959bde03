import { DatabaseZap, RotateCw } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Notice } from '../../shared/model.ts'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { CopyButton } from '../components/copy-button.tsx'
import { Placeholder } from '../components/placeholder.tsx'
import { showLog } from '../settings/actions.ts'
import { useNavigation } from '../state/navigation.ts'
import { useService } from '../state/service.ts'
import { attempt } from '../state/toast.ts'
import { useNow } from '../state/use-now.ts'

const retry = { label: 'Retry now', icon: RotateCw, run: () => attempt(rpc.call('app.restartStore', {})) }

function Outage({ notice: { cause, retryAt = 0 } }: { notice: Notice }) {
  const info = useService((service) => service.info)
  const seconds = Math.ceil((retryAt - useNow(200)) / 1000)
  return (
    <Placeholder icon={DatabaseZap} title="The store has stopped">
      <p>Traffic still passes and is written to the journal. It will appear here when the store is back.</p>
      <p className="outage-cause mono toned" data-tone="error" role="alert">
        {cause}
      </p>
      <p>{seconds > 0 ? `Starting it again in ${seconds} s.` : 'Starting it again…'}</p>
      <div className="outage-row">
        <ActionButton action={retry} look="primary" />
        {info?.isDesktop && <ActionButton action={showLog} />}
      </div>
      {info && (
        <div className="outage-row faint">
          <span className="mono">{info.logFile}</span>
          <CopyButton label="Copy the log file's path" text={info.logFile} />
        </div>
      )}
    </Placeholder>
  )
}

/** While the store's worker is down Traffic has nothing to show. The other screens still have their uses. */
export function StoreGate({ children }: { children: ReactNode }) {
  const notice = useService(({ notices }) => notices.find(({ code }) => code === 'store-stopped'))
  const isTraffic = useNavigation(({ screen }) => screen === 'traffic')
  return (
    <>
      {notice && !isTraffic && (
        <Banner tone="error" control={<ActionButton action={retry} />}>
          {notice.message}
        </Banner>
      )}
      <div className="fill">{notice && isTraffic ? <Outage notice={notice} /> : children}</div>
    </>
  )
}
