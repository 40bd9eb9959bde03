import { Check, CircleAlert, X } from 'lucide-react'
import { Banner } from '../components/banner.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { dismissNotice, useService } from '../state/service.ts'
import { undoLast, useToast } from '../state/toast.ts'

export function Notices() {
  const notices = useService((service) => service.notices)
  // StoreGate shows that one.
  return notices
    .filter(({ code }) => code !== 'store-stopped')
    .map((notice) => (
      <Banner
        key={notice.code + notice.message}
        tone={notice.code === 'store-failed' ? 'error' : 'warning'}
        control={<IconButton action={{ label: 'Dismiss', icon: X, run: () => dismissNotice(notice) }} />}
      >
        {notice.message}
      </Banner>
    ))
}

export function Toaster() {
  const { toast } = useToast()
  return (
    <div aria-live="polite">
      {toast && (
        <div className="popup toast" data-tone={toast.failed ? 'error' : 'ok'}>
          {toast.failed ? <CircleAlert /> : <Check />}
          {toast.text}
          {toast.undo && (
            <button type="button" className="link" onClick={undoLast}>
              Undo
            </button>
          )}
        </div>
      )}
    </div>
  )
}
