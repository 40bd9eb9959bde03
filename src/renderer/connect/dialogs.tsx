import { useService } from '../state/service.ts'
import { ChangeDialog } from './change-dialog.tsx'
import './dialogs.css'
import { PlaceDialog } from './places.tsx'
import { SnippetDialog } from './snippet-dialog.tsx'
import { useClients } from './state.ts'

/** They open over any screen. */
export function ConnectDialogs() {
  const { change, adding, isSnippetOpen } = useClients()
  const launcher = useService(({ info }) => info?.launcher)
  return (
    <>
      {change && <ChangeDialog key={JSON.stringify(change)} change={change} />}
      {adding && <PlaceDialog kind={adding} />}
      {isSnippetOpen && launcher && <SnippetDialog launcher={launcher} />}
    </>
  )
}
