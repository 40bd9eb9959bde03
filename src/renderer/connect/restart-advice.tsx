import type { ClientInfo } from '../../shared/clients.ts'
import { Facts } from '../components/facts.tsx'

export function RestartAdvice({ clients }: { clients: ClientInfo[] }) {
  if (clients.length === 0) return <p>Restart the client that reads the file.</p>
  return <Facts facts={Object.fromEntries(clients.map(({ title, restart }) => [title, restart]))} />
}
