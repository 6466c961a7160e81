from autograder import StandIn, driver


@driver
def settle(module, decay):
    return module.running_totals([1.0] * 100, decay)


STAND_INS = {
    "running_totals": StandIn(
        lambda numbers, decay: (numbers, decay), lambda reference, *arguments: reference.running_totals(*arguments)
    )
}
