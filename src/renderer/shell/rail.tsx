import logo from '../../../resources/icon.svg'
import { useHolds } from '../approvals/state.ts'
import { IconButton } from '../components/icon-button.tsx'
import { needsAttention, useProblems } from '../problems/state.ts'
import { isBusy, useReplays } from '../replay/state.ts'
import { useChangeCount } from '../servers/state.ts'
import { useNavigation, type ScreenId } from '../state/navigation.ts'
import { goTo, openPalette, openShortcuts } from './actions.ts'
import { SCREEN_IDS } from './screens.ts'

export function Rail() {
  const current = useNavigation(({ screen }) => screen)
  const waiting = useHolds((holds) => holds.waiting.length)
  const problems = useProblems((state) => state.problems?.filter(needsAttention).length)
  const counts: Partial<Record<ScreenId, number>> = {
    approvals: waiting || undefined,
    problems: problems || undefined,
    replay: useReplays(({ replays }) => replays.filter(isBusy).length) || undefined,
    servers: useChangeCount() || undefined,
  }
  return (
    <nav className="rail" aria-label="Screens">
      <img src={logo} alt="Sluice" width={28} height={28} />
      {SCREEN_IDS.map((id) => (
        <IconButton
          key={id}
          action={goTo(id)}
          data-screen={id}
          data-count={counts[id]}
          aria-description={counts[id]?.toString()}
          aria-current={id === current ? 'page' : undefined}
        />
      ))}
      <span className="grow" />
      <IconButton action={openPalette} />
      <IconButton action={openShortcuts} />
    </nav>
  )
}
