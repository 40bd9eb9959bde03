import type { FrameBody } from '../../../shared/model.ts'
import { messageIn } from '../../components/json.ts'

export function notificationLabel({ method, text }: FrameBody): string {
  const params = messageIn(text).get('params')
  const [progress, total, message, reason] = ['progress', 'total', 'message', 'reason'].map((key) =>
    params?.get(key)?.display.slice(0, 200),
  )
  if (method === 'notifications/cancelled') return reason ? `Cancelled: ${reason}` : 'Cancelled'
  if (method !== 'notifications/progress') return method ?? 'Notification'
  return `Progress ${progress ?? ''}${total ? ` of ${total}` : ''}${message ? `: ${message}` : ''}`
}
