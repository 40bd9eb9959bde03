import logo from '../../../resources/icon.svg'
import { useHolds } from '../approvals/state.ts'
import { IconButton } from '../components/icon-button.tsx'
import { useNavigation } from '../state/navigation.ts'
import { goTo, openPalette, openShortcuts } from './actions.ts'
import { SCREEN_IDS } from './screens.ts'

export function Rail() {
  const current = useNavigation(({ screen }) => screen)
  const waiting = useHolds((holds) => holds.waiting.length)
  return (
    <nav className="rail" aria-label="Screens">
      <img src={logo} alt="Sluice" width={28} height={28} />
      {SCREEN_IDS.map((id) => (
        <IconButton
          key={id}
          action={goTo(id)}
          data-count={id === 'approvals' && waiting > 0 ? waiting : undefined}
          aria-current={id === current ? 'page' : undefined}
        />
      ))}
      <span className="grow" />
      <IconButton action={openPalette} />
      <IconButton action={openShortcuts} />
    </nav>
  )
}
